groups:
  - name: waybill
    rules:
      - alert: WaybillDown
        expr: up{job="waybill"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: WaybillDatabaseAway
        expr: waybill_problems{kind="database-away"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses requests, as it cannot use its database"

      - alert: WaybillDiskFull
        expr: waybill_disk_free_bytes <= waybill_disk_reserve_bytes
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses puts, as its disk is full"

      - alert: WaybillDiskFilling
        expr: predict_linear(waybill_disk_free_bytes[1h], 6 * 3600) < waybill_disk_reserve_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full within six hours"

      - alert: WaybillLinkDown
        expr: waybill_link_down == 1 and waybill_link_waiting_messages > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The link {{ $labels.link }} is down, and messages wait for it"

      - alert: WaybillDeadLetters
        expr: waybill_queue_messages{queue="DeadLetters"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} dead letters"

      - alert: WaybillBacklogOld
        expr: waybill_queue_oldest_age_seconds{queue!="DeadLetters"} > 3600 and waybill_queue_paused == 0
        labels: {severity: warning}
        annotations:
          summary: "A message has waited in {{ $labels.queue }} for over an hour"

      - alert: WaybillQueueTrouble
        expr: waybill_problems{kind=~"backlog-growing|consumer-hung|queue-full"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.kind }}"

      - alert: WaybillSitesSilent
        expr: waybill_problems{kind="site-silent"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} silent sites"

      - alert: WaybillCertificateExpires
        expr: waybill_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }} expires within two weeks"

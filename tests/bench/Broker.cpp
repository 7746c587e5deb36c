#include "tests/bench/Broker.h"

#include "tests/bench/Content.h"
#include "tests/bench/Report.h"

namespace waybill::bench {

Workload Ledger::record(Workload puts) {
    // A prime, so that the sample does not keep to one client.
    constexpr std::uint64_t sampleEvery = 499;
    constexpr std::uint64_t growth = 64 << 10;
    const std::uint64_t first = _isOutstanding.size();
    puts.request = [this, first, request = puts.request](std::string& out, std::uint64_t number) {
        if (first + number >= _isOutstanding.size())
            _isOutstanding.resize(first + number + growth);
        _isOutstanding[first + number] = true;
        ++_outstanding;
        request(out, first + number);
    };
    puts.answered = [this, first](std::uint64_t number, const Answer& answer) {
        if (number % sampleEvery == 0)
            _receipts.emplace_back(first + number, answer.head);
    };
    return puts;
}

void Ledger::take(std::string_view body) {
    const std::uint64_t number = numberOf(body).value_or(UINT64_MAX);
    if (number >= _isOutstanding.size() || !_isOutstanding[number])
        throw std::runtime_error("message " + show(number) + " came out twice, or was never put");
    _expected.clear();
    appendBody(_expected, number, _bodySize);
    if (body != _expected)
        throw std::runtime_error("message " + show(number) + " came out changed");
    _isOutstanding[number] = false;
    --_outstanding;
}

Intake Ledger::intake(std::vector<Subscription> subscriptions) {
    return {std::move(subscriptions), [this](std::string_view body) { take(body); }, _outstanding};
}

AuditedPuts::AuditedPuts(Broker& broker, std::string queue, std::size_t bodySize)
    : _broker(broker), _queue(std::move(queue)), _ledger(bodySize) {}

LoadResult AuditedPuts::run(const Pressure& pressure, const Extent& extent) {
    return runLoad(_ledger.record(_broker.puts(_queue, _ledger.bodySize())), pressure, extent);
}

} // namespace waybill::bench

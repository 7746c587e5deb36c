<?xml version="1.0" encoding="UTF-8"?>
<!-- A branch of `make demo`, named by -D site=NAME. It opens no port, and is managed from the head office. -->
<Configure class="ServiceFactory">
  <Set name="id"><Property name="site"/></Set>
  <Set name="dataDirectory">./<Property name="site"/></Set>
  <Set name="certificateAuthority">certs/authority.pem</Set>

  <Call name="addService"><Arg><New class="MessageService">
    <Set name="certificate">certs/<Property name="site"/>.pem</Set>
    <Call name="addLink"><Arg><New class="Link">
      <Arg>hq</Arg>
      <Arg><New class="Target">
        <Arg>127.0.0.1</Arg><Arg type="int">18020</Arg><Set name="protocol">https</Set>
      </New></Arg>
      <Set name="collects">true</Set>
    </New></Arg></Call>
    <Call name="addRoute"><Arg>Orders</Arg><Arg>hq</Arg></Call>
    <Call name="addRoute"><Arg>Invoices</Arg><Arg>hq</Arg></Call>

    <Call name="addConsumerQueue"><Arg><New class="ConsumerQueue">
      <Arg>Prices</Arg>
      <Call name="addConsumer"><Arg>waybill.Echo</Arg><Arg>onMessage</Arg></Call>
    </New></Arg></Call>
  </New></Arg></Call>

  <Call name="addService"><Arg><New class="SiteService">
    <Call name="addCentre"><Arg><New class="Centre">
      <Arg>127.0.0.1</Arg><Arg type="int">18446</Arg>
      <Set name="certificate">certs/<Property name="site"/>.pem</Set>
      <Set name="allow">manage, list, delete, configure</Set>
    </New></Arg></Call>
  </New></Arg></Call>
</Configure>

<?xml version="1.0" encoding="UTF-8"?>
<!-- The head office of `make demo`. Its branches dial in, deliver orders and invoices, and collect prices. -->
<Configure class="ServiceFactory">
  <Set name="id">hq</Set>
  <Set name="dataDirectory">hq</Set>
  <Set name="certificateAuthority">certs/authority.pem</Set>

  <Call name="addService"><Arg><New class="MessageService">
    <Set name="certificate">certs/hq.pem</Set>
    <Call name="enableRemoteInterface"><Arg>127.0.0.1</Arg><Arg type="int">18020</Arg></Call>

    <Call name="addBranch"><Arg><New class="Branch">
      <Arg>north</Arg>
      <Call name="addGroup"><Arg>shops</Arg></Call>
    </New></Arg></Call>
    <Call name="addBranch"><Arg><New class="Branch">
      <Arg>south</Arg>
      <Call name="addGroup"><Arg>shops</Arg></Call>
    </New></Arg></Call>

    <Call name="addConsumerQueue"><Arg><New class="ConsumerQueue">
      <Arg>Orders</Arg>
      <Call name="addConsumer"><Arg>waybill.Echo</Arg><Arg>onMessage</Arg></Call>
    </New></Arg></Call>
    <!-- Nothing reads it, so that there are messages to look at. -->
    <Call name="addQueue"><Arg><New class="Queue"><Arg>Invoices</Arg></New></Arg></Call>
  </New></Arg></Call>

  <Call name="addService"><Arg><New class="AdminService">
    <Call name="listen"><Arg>127.0.0.1</Arg><Arg type="int">18161</Arg></Call>
  </New></Arg></Call>

  <Call name="addService"><Arg><New class="CentreService">
    <Set name="certificate">certs/hq.pem</Set>
    <Set name="sites">*@shops.example</Set>
    <Call name="listen"><Arg>127.0.0.1</Arg><Arg type="int">18446</Arg></Call>
  </New></Arg></Call>
</Configure>

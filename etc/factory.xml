<?xml version="1.0" encoding="UTF-8"?>
<!-- A Waybill server's main file. A relative path is relative to the file that names it. -->
<Configure class="ServiceFactory">
  <!-- Servers that exchange messages each need their own id. -->
  <Set name="id"><Property name="id" default="QM1"/></Set>
  <Set name="dataDirectory"><Property name="data" default="../data"/></Set>

  <Call name="addService">
    <Arg>AuthenticationService</Arg>
    <Arg>users.xml</Arg>
  </Call>

  <Call name="addService">
    <Arg>com.ebd.hub.services.message.MessageService</Arg>
    <Arg>message.xml</Arg>
  </Call>

  <!-- IBM MQ's REST API. It needs a login; see users.xml. -->
  <Call name="addService">
    <Arg>
      <New class="MqRestService">
        <Call name="listen">
          <Arg>127.0.0.1</Arg>
          <Arg type="int"><Property name="restPort" default="9080"/></Arg>
        </Call>
      </New>
    </Arg>
  </Call>

  <!-- STOMP. It needs a login too. -->
  <Call name="addService">
    <Arg>
      <New class="StompService">
        <Call name="listen">
          <Arg>127.0.0.1</Arg>
          <Arg type="int"><Property name="stompPort" default="61613"/></Arg>
        </Call>
      </New>
    </Arg>
  </Call>

  <Call name="addService">
    <Arg>
      <New class="AgmqService">
        <Set name="routingTable">routing.csv</Set>
      </New>
    </Arg>
  </Call>

  <!-- The console. Until a user has the role MQWebAdmin, the log says where the password of 'admin' is. -->
  <Call name="addService">
    <Arg>
      <New class="AdminService">
        <Call name="listen">
          <Arg>127.0.0.1</Arg>
          <Arg type="int"><Property name="adminPort" default="8161"/></Arg>
        </Call>
      </New>
    </Arg>
  </Call>
</Configure>

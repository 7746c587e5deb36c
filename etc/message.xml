<?xml version="1.0" encoding="UTF-8"?>
<Configure class="com.ebd.hub.services.message.MessageService">
  <!-- A queue that clients read over HTTP. -->
  <Call name="addQueue">
    <Arg><New class="Queue"><Arg>Inbox</Arg></New></Arg>
  </Call>

  <!-- Demo:Echo: a plugin logs each message. -->
  <Call name="addConsumerQueue">
    <Arg>
      <New class="ConsumerQueue">
        <Arg>Demo</Arg>
        <Arg>Echo</Arg>
        <Call name="addConsumer"><Arg>waybill.Echo</Arg><Arg>onMessage</Arg></Call>
      </New>
    </Arg>
  </Call>

  <!-- Demo:Files: a plugin with a setting writes each message into a folder. -->
  <Call name="addConsumerQueue">
    <Arg>
      <New class="ConsumerQueue">
        <Arg>Demo</Arg>
        <Arg>Files</Arg>
        <Call name="addConsumer">
          <Arg>
            <New class="waybill.FileDrop">
              <Set name="directory"><Property name="data" default="../data"/>/received</Set>
            </New>
          </Arg>
          <Arg>onMessage</Arg>
        </Call>
      </New>
    </Arg>
  </Call>

  <!-- Where other servers deliver. The manual's links.md shows a route to it. -->
  <Call name="enableRemoteInterface">
    <Arg>127.0.0.1</Arg>
    <Arg type="int"><Property name="remotePort" default="8020"/></Arg>
  </Call>
</Configure>

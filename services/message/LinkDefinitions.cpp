#include "services/message/LinkDefinitions.h"

#include "container/Text.h"
#include "container/TypeRegistry.h"
#include "services/auth/Base64.h"
#include "services/message/Checks.h"
#include "services/message/MessageServiceClass.h"
#include "services/message/PeerDefinitions.h"
#include "services/message/TopologyPlan.h"
#include "services/net/tls/TlsPlan.h"

#include <Poco/Exception.h>
#include <Poco/URI.h>

namespace waybill {
namespace {

using Text = const std::string&;

/// However long queueInterval has doubled, a link tries at least this often.
constexpr Millis longestLinkInterval = 10 * second;
/// With several addresses, so that it finds a standby soon after that has taken over.
constexpr Millis longestFailOverInterval = 2 * second;
constexpr std::size_t mostAddresses = 16;

std::shared_ptr<Target> makeTarget(Text host, int port) {
    return std::make_shared<Target>(
        Target{checkHost(host), static_cast<std::uint16_t>(within(port, 1, 65535))});
}

HttpProxy proxyAt(Text url) {
    const std::invalid_argument wrong("wanted http://host:port or http://user:password@host:port, with "
                                      "percent escapes in the user and the password");
    try {
        const Poco::URI parsed(url);
        if (parsed.getScheme() != "http" || parsed.getPathEtc().size() > 1)
            throw std::invalid_argument(wrong);
        const auto target = makeTarget(parsed.getHost(), parsed.getPort());
        HttpProxy proxy{target->host, target->port};
        if (!parsed.getUserInfo().empty()) {
            std::string login;
            Poco::URI::decode(parsed.getUserInfo(), login);
            std::string encoded = encodeBase64(login);
            encoded.resize((encoded.size() + 3) / 4 * 4, '=');
            proxy.authorization = "Basic " + encoded;
        }
        return proxy;
    } catch (const Poco::Exception&) {
        throw std::invalid_argument(wrong);
    }
}

void checkCredential(Plan& plan, const LinkDefinitions& all, const LinkDefinition& link,
                     const Location& where) {
    for (const Target& target : link.addresses) {
        const bool staysHere = isLoopback(target.host) && (!link.proxy || isLoopback(link.proxy->host));
        if (!link.secret.empty() && !target.https && !staysHere)
            plan.error(where, "the secret of " + quote(link.name) + " would travel to " + target.linkName() +
                                  " in the clear; set that Target's protocol to https");
        if (link.collects && link.secret.empty() && (!target.https || all.certificate.value.empty()))
            plan.error(where, "collecting needs a credential: give " + quote(link.name) +
                                  " a secret, or https and the service a certificate");
    }
}

RemoteInterfaceDefinition remoteInterfaceOf(Text name, Text host, int port) {
    return {name, {host, static_cast<std::uint16_t>(within(port, 0, 65535))}};
}

void addRemoteInterface(MessageService& service, const RemoteInterfaceDefinition& added,
                        const Location& where) {
    for (const auto& [other, there] : service.links.remoteInterfaces)
        if (other.address == added.address && other.enabled && added.enabled)
            throw std::invalid_argument("that address has a RemoteInterface already, at " + there.text());
    service.links.remoteInterfaces.push_back({added, where});
}

std::shared_ptr<const TlsContext> tlsFor(Plan& plan, const LinkDefinitions& all, TlsContext::Role role,
                                         ClientCertificates asked, const Location& where) {
    return planTls(plan, role,
                   {.certificate = all.certificate.value,
                    .password = all.certificatePassword,
                    .clientCertificates = asked},
                   NamedIn::Xml, all.certificate.value.empty() ? where : all.certificate.where);
}

} // namespace

std::string Target::linkName() const {
    return HttpDestination{host, port}.authority();
}

link::Settings LinkDefinitions::settings() const {
    link::Settings all{.trustedNetworks = trustedNetworks, .timeout = timeout};
    for (const auto& peer : peers)
        all.peers.emplace(peer.value.id, peer.value.settings);
    return all;
}

void LinkDefinitions::declareLinks(Plan& plan, const QueueDefinitions& queues) const {
    auto& declared = plan.slot<TopologyPlan>();
    std::map<std::string, bool> usesTls;
    const auto addressOf = [&](const Target& target, const Location& where) {
        const std::string name = target.linkName();
        if (usesTls.try_emplace(name, target.https).first->second != target.https)
            plan.error(where,
                       "the target " + name + " has the protocol http in one route and https in another");
        HttpDestination address{target.host, target.port,
                                target.https ? tlsFor(plan, *this, TlsContext::Role::Caller, {}, where)
                                             : nullptr};
        address.silenceTime = std::chrono::milliseconds(timeout);
        address.connectTime = std::min(address.connectTime, address.silenceTime);
        return address;
    };
    const auto senderWith = [&](std::uint64_t bandwidth) {
        return link::SenderSettings{
            .retry = {queues.retry.interval, std::min(queues.retry.longestInterval, longestLinkInterval)},
            .bandwidth = bandwidth};
    };

    for (const auto& [link, where] : links) {
        checkCredential(plan, *this, link, where);
        link::LinkSettings settings{
            {}, senderWith(link.bandwidth), {}, link.secret, link.collects, link.compresses};
        for (const Target& target : link.addresses)
            settings.addresses.emplace_back(addressOf(target, where)).proxy = link.proxy;
        if (Millis& longest = settings.sender.retry.longestInterval; link.addresses.size() > 1)
            longest = std::min(longest, longestFailOverInterval);
        declared.addLink(plan, link.name, settings, where);
    }
    checkPeers(plan, *this);
    for (const auto& [peer, where] : peers) {
        if (peer.isBranch)
            declared.addLink(plan, peer.id, {{}, senderWith(peer.bandwidth)}, where);
        for (const auto& group : peer.groups)
            declared.addToGroup(plan, group, peer.id, where);
    }

    bool warned = queues.waitTime.value == 0;
    for (const auto& [route, where] : routes) {
        QueueSettings* queue =
            route.link.empty() ? declared.addRoute(plan, route.queue, route.target.linkName(),
                                                   {{addressOf(route.target, where)}, senderWith(0)}, where)
                               : declared.addRoute(plan, route.queue, route.link, where);
        if (!queue)
            continue;
        queues.applyWaitTime(*queue);
        if (queue->forwards() && !std::exchange(warned, true))
            plan.warn(queues.waitTime.where,
                      "defaultWaitTime covers the route of " + quote(route.queue) +
                          ": if its link is down for " + std::to_string(queues.waitTime.value) +
                          " ms, its messages are " +
                          (queues.discardExpired ? "discarded" : "moved to " + deadLetterQueue) +
                          "; unset it to let them wait");
    }
}

std::vector<RemoteListener> LinkDefinitions::declareListeners(Plan& plan) const {
    std::vector<RemoteListener> listeners;
    for (const auto& [remote, where] : remoteInterfaces) {
        if (!remote.enabled)
            continue;
        const bool hasCertificate = !certificate.value.empty();
        const bool https = remote.https.value_or(hasCertificate);
        if (https && !hasCertificate) {
            plan.error(where, "a RemoteInterface with https needs the service's 'certificate'");
            continue;
        }
        const bool checksPeers = https && !plan.certificateAuthorities().empty();
        // Optional, as trusted networks need none; the handler refuses the others and tells them why.
        const auto asked = checksPeers ? ClientCertificates::Optional : ClientCertificates::None;
        listeners.push_back({remote.address,
                             https ? tlsFor(plan, *this, TlsContext::Role::Listener, asked, where) : nullptr,
                             where});
        if (const auto ip = IpAddress::parse(remote.address.host);
            ip && !ip->isLoopback() && !checksPeers && trustedNetworks.empty() && peers.empty())
            plan.warn(where,
                      "this RemoteInterface admits only loopback peers until trustNetwork names the others, "
                      "or it has TLS and a certificateAuthority");
    }
    return listeners;
}

void registerLinkTypes(TypeRegistry& types) {
    types.add<Target>("com.ebd.hub.services.message.Target", "The RemoteInterface of another server.")
        .factory([](const std::string& host, int port) { return makeTarget(host, port); }, {"host", "port"})
        .set(
            "protocol", [](Target& target, const std::string& protocol) { target.https = isHttps(protocol); },
            "http, or https for TLS with the server's certificate checked. Default: http.");

    types
        .add<LinkDefinition>("com.ebd.hub.services.message.Link",
                             "Sends what the transmission queue of its name holds.")
        .factory(
            [](Text name, const std::shared_ptr<Target>& target) {
                return std::make_shared<LinkDefinition>(LinkDefinition{checkQueueName(name), {*target}});
            },
            {"name", "target"}, "The name is usually the other server's id.")
        .call(
            "addAddress",
            [](LinkDefinition& link, const std::shared_ptr<Target>& target) {
                within(link.addresses.size() + 1, 1, mostAddresses);
                link.addresses.push_back(*target);
            },
            {"target"}, "Adds another address of the same server. They are tried in turn.")
        .set(
            "secret", [](LinkDefinition& link, Text secret) { link.secret = checkSecret(secret); },
            "Proves this server's id to the other, whose entry for it has the same. Default: the service's "
            "certificate does.")
        .set(
            "collects", [](LinkDefinition& link, bool collects) { link.collects = collects; },
            "Also fetches what the other server has for this one, as its Branch. Default: false.")
        .set(
            "proxy",
            [](LinkDefinition& link, Text url) {
                link.proxy = url.empty() ? std::nullopt : std::optional(proxyAt(url));
            },
            "An HTTP proxy that allows CONNECT: http://host:port, or with user:password@. Default: none.")
        .set(
            "compress", [](LinkDefinition& link, bool compresses) { link.compresses = compresses; },
            "Compresses what it sends and collects. Default: false.")
        .set(
            "bandwidth", [](LinkDefinition& link, Text size) { link.bandwidth = parseBandwidth(size); },
            "The most that it sends in a second, and the most that it collects, such as 200 KiB. Default: 0, "
            "no limit.")
        .set(
            "channel", [](LinkDefinition& link, Text name) { link.channel = name; },
            "What MQSC calls it. Default: its name.")
        .set(
            "description", [](LinkDefinition& link, Text text) { link.description = text; },
            "A note for operators.");

    registerPeerTypes(types);

    using Interface = RemoteInterfaceDefinition;
    types.add<Interface>("com.ebd.hub.services.message.RemoteInterface", "Where other servers deliver.")
        .factory([](Text name, Text host,
                    int port) { return std::make_shared<Interface>(remoteInterfaceOf(name, host, port)); },
                 {"name", "address", "port"})
        .set(
            "protocol", [](Interface& remote, Text protocol) { remote.https = isHttps(protocol); },
            "http or https. Default: https if the service has a certificate.")
        .set(
            "enabled", [](Interface& remote, bool enabled) { remote.enabled = enabled; },
            "If false, it does not listen. Default: true.")
        .set(
            "description", [](Interface& remote, Text text) { remote.description = text; },
            "A note for operators.");
}

void addLinkMembers(TypeBuilder<MessageService>& service) {
    using Self = MessageService;
    addPeerMembers(service);
    service
        .call(
            "addRoute",
            [](Self& self, Text context, Text queue, const std::shared_ptr<Target>& target,
               const Location& where) {
                self.links.routes.push_back({{queueName(context, queue), *target}, where});
            },
            {"context", "queue", "target"},
            "Forwards the queue's messages while it has no consumer here. Several routes are tried in order.")
        .call(
            "addRoute",
            [](Self& self, Text queue, const std::shared_ptr<Target>& target, const Location& where) {
                self.links.routes.push_back({{checkQueueName(queue), *target}, where});
            },
            {"queue", "target"}, "The same for a queue without a context.")
        .call(
            "addRoute",
            [](Self& self, Text context, Text queue, Text link, const Location& where) {
                self.links.routes.push_back({{queueName(context, queue), {}, checkQueueName(link)}, where});
            },
            {"context", "queue", "link"}, "The same over a Link, or to a Branch, of that name.")
        .call(
            "addRoute",
            [](Self& self, Text queue, Text link, const Location& where) {
                self.links.routes.push_back({{checkQueueName(queue), {}, checkQueueName(link)}, where});
            },
            {"queue", "link"}, "The same for a queue without a context.")
        .set(
            "linkTimeout", [](Self& self, Millis time) { self.links.timeout = within(time, 100, hour); },
            "Milliseconds for which a link's connection may move no byte before it is given up. Default: "
            "30000.")
        .call(
            "addLink",
            [](Self& self, const std::shared_ptr<LinkDefinition>& link, const Location& where) {
                self.links.links.push_back({*link, where});
            },
            {"link"}, "Adds a link, and its transmission queue if there is none.")
        .call(
            "enableRemoteInterface",
            [](Self& self, Text host, int port, const Location& where) {
                addRemoteInterface(self, remoteInterfaceOf({}, host, port), where);
            },
            {"address", "port"},
            "Takes messages from other servers on that address and port; over TLS if 'certificate' is set.")
        .call(
            "enableRemoteInterface",
            [](Self& self, Text host, int port, Text protocol, const Location& where) {
                auto remote = remoteInterfaceOf({}, host, port);
                remote.https = isHttps(protocol);
                addRemoteInterface(self, remote, where);
            },
            {"address", "port", "protocol"}, "The same with http or https, whatever the default.")
        .call(
            "addRemoteInterface",
            [](Self& self, const std::shared_ptr<RemoteInterfaceDefinition>& remote, const Location& where) {
                addRemoteInterface(self, *remote, where);
            },
            {"remoteInterface"}, "The same, with a name and further settings.")
        .set(
            "certificate",
            [](Self& self, const std::filesystem::path& file, const Location& where) {
                self.links.certificate = {file, where};
            },
            "This server's certificate, for its RemoteInterface and its https links: PEM, DER or PKCS#12.")
        .set(
            "certificatePassword",
            [](Self& self, Text password) { self.links.certificatePassword = password; },
            "Opens a PKCS#12 file or an encrypted key.")
        .call(
            "trustNetwork",
            [](Self& self, Text network) {
                self.links.trustedNetworks.push_back(AddressRange::parse(network));
            },
            {"network"},
            "Admits peers from an address, range or CIDR network to the RemoteInterface, with no "
            "credential.");
}

} // namespace waybill

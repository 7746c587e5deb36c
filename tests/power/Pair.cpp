#include "tests/power/Pair.h"

#include "tests/rest/RestSite.h"

#include <csignal>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

std::string service(const std::string& className, const std::string& content) {
    return xml::call("addService", {xml::object(className, content)});
}

std::string listenOn(std::uint16_t port) {
    return xml::call("listen", {"127.0.0.1", std::to_string(port)});
}

} // namespace

Pair::Server::Server(std::string id, fs::path homeFolder)
    : TestSite(std::move(id)), home(std::move(homeFolder)) {
    create_directory_symlink(home / "data", data());
    messageService = xml::set("queueInterval", "10") + xml::set("maxQueueInterval", "40");
}

Pair::Pair() : office("xa", root / "office"), branch("xb", root / "branch") {
    office.row = "AGMQ:Shared|Bulk|Kept|Out|In|Dropped|Watched|Fetched, DELETE";
    office.messageService +=
        xml::route("Out", branch.remotePort) + xml::queue("Edited") +
        xml::consumerQueue("Dropped",
                           xml::object("waybill.FileDrop", xml::set("directory", "../dropped/files")));
    office.moreServices =
        service("AuthenticationService",
                userXml("app", "MQWebUser") + xml::call("grant", {"app", "put,get,browse", "*"})) +
        service("MqRestService", listenOn(restPort)) + service("StompService", listenOn(stompPort)) +
        service("waybill.FolderWatch", xml::set("directory", "../watched") + xml::set("queue", "Watched") +
                                           xml::set("quietTime", "1") + xml::set("interval", "5"));
    branch.row = "AGMQ:Out|In, DELETE";
    branch.messageService += xml::route("In", office.remotePort);
}

Disk Pair::blankDisk() const {
    Disk disk;
    for (const char* folder : {"watched", "fetched", "backups"})
        disk.addFolder(folder);
    for (const Server* server : {&office, &branch}) {
        server->write();
        const fs::path home = server->home.filename();
        disk.addFolder(home);
        for (const char* file : {"factory.xml", "routing.csv"})
            disk.addFile(home / file, readFile(server->folder.path() / file));
    }
    return disk;
}

void Pair::mount(Disk& disk, const Trace* trace) {
    office.run.reset();
    branch.run.reset();
    disk.mount(root);
    _environment = layerOver(root);
    if (trace)
        _environment.push_back(trace->variable());
}

void Pair::launch(Disk& disk, const Trace* trace, const std::string& fault) {
    mount(disk, trace);
    for (Server* server : {&branch, &office}) {
        auto environment = _environment;
        if (server == &office && !fault.empty())
            environment.push_back(std::string(faultVariable) + '=' + fault);
        server->run = std::make_unique<Process>(
            std::vector<std::string>{WAYBILL_PROGRAM, "run", server->home / "factory.xml"},
            server->folder.path() / "log", environment);
    }
}

void Pair::awaitReady() const {
    branch.run->awaitOutput(" is ready");
    office.run->awaitOutput(" is ready");
}

void Pair::stop() const {
    for (const Server* server : {&office, &branch})
        server->run->signal(SIGTERM);
    for (const Server* server : {&office, &branch})
        server->run->wait();
}

void Pair::kill() const {
    office.run->kill();
    branch.run->kill();
}

CommandResult Pair::command(const std::string& name, const std::vector<std::string>& arguments) const {
    std::vector<std::string> words{WAYBILL_PROGRAM, name, office.home / "data"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    const Scratch scratch;
    const Process process(words, scratch.path() / "output", _environment);
    return {process.wait(), process.output()};
}

void preferMemory() {
    std::error_code none;
    if (const auto free = fs::space("/dev/shm", none).available; !none && free > std::uintmax_t{2} << 30)
        setenv("TMPDIR", "/dev/shm", 1);
}

} // namespace waybill::test

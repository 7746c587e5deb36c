#include "tests/postgres/Cluster.h"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

namespace waybill::test {
namespace {

using Words = std::vector<std::string>;

/// PostgreSQL refuses to run as root.
constexpr uid_t nobody = 65534;

Words commandOf(const std::string& program, const Words& arguments) {
    Words command;
    if (::geteuid() == 0)
        command = {"setpriv",       "--reuid", std::to_string(nobody), "--regid", std::to_string(nobody),
                   "--clear-groups"};
    else
        command = {"setpriv"};
    // A change of user takes away the signal that Process has asked for, and only this one frees shared
    // memory.
    command.insert(command.end(), {"--pdeathsig", "QUIT", POSTGRES_PROGRAMS "/" + program});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
}

std::string run(const std::string& program, const Words& arguments) {
    const Scratch scratch;
    Words command = commandOf(program, arguments);
    command.insert(command.begin(), {"env", "--chdir=/"});
    const Process process(command, scratch.path() / "output", {"LC_ALL=C"});
    if (process.wait() != 0)
        throw std::runtime_error(program + " has failed: " + process.output());
    return process.output();
}

void handOver(const std::filesystem::path& folder) {
    if (::geteuid() == 0 && ::chown(folder.c_str(), nobody, nobody) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot hand over " + folder.string());
}

} // namespace

bool Cluster::isInstalled() {
    return std::filesystem::exists(POSTGRES_PROGRAMS "/initdb");
}

Cluster::Cluster(const std::string& settings) {
    handOver(_folder.path());
    run("initdb", {"--no-sync", "--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256",
                   "--encoding=UTF8", "--locale=C", data()});
    configure(settings);
    start();
    sqlIn("postgres", std::string("CREATE USER waybill PASSWORD $$") + password + "$$");
    sqlIn("postgres", "CREATE DATABASE waybill OWNER waybill");
}

Cluster::Cluster(const Cluster* primary) {
    handOver(_folder.path());
    run("pg_basebackup",
        {"--no-sync", "--checkpoint=fast", "--write-recovery-conf", "--username=postgres", "--host",
         primary->_folder.path(), "--port", std::to_string(primary->port), "--pgdata", data()});
    configure({});
    start();
    primary->sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
    primary->sql("SELECT pg_reload_conf()");
    for (int tries = 0; primary->sql("SELECT sync_state FROM pg_stat_replication") != "sync"; ++tries)
        if (tries == 2000)
            throw std::runtime_error("the replica does not follow: " + _process->output());
}

Cluster::~Cluster() {
    freeze(false);
    try {
        stop(SIGQUIT);
    } catch (const std::runtime_error&) {
        // Its Process kills it.
    }
}

void Cluster::configure(const std::string& settings) const {
    std::ofstream(data() / "postgresql.conf", std::ios::app)
        << "listen_addresses = '127.0.0.1'\nport = " << port << "\nunix_socket_directories = '"
        << _folder.path().string() << "'\n"
        << settings << '\n';
}

void Cluster::start() {
    _process.reset();
    _process = std::make_unique<Process>(commandOf("postgres", {"-D", data()}), _folder.path() / "log");
    _process->awaitOutput("database system is ready to accept");
}

void Cluster::stop(int signal) {
    _process->signal(signal);
    _process->wait();
}

void Cluster::promote() const {
    sql("SELECT pg_promote()");
}

void Cluster::freeze(bool frozen) {
    if (frozen) {
        // It starts no more children then.
        _process->signal(SIGSTOP);
        _frozen = {pid()};
        const std::string self = std::to_string(pid());
        std::istringstream children(readFile("/proc/" + self + "/task/" + self + "/children"));
        for (pid_t child = 0; children >> child;)
            _frozen.push_back(child);
    }
    // Last the parent, until when no child's id can pass to another process.
    for (auto process = _frozen.rbegin(); process != _frozen.rend(); ++process)
        ::kill(*process, frozen ? SIGSTOP : SIGCONT);
    if (!frozen)
        _frozen.clear();
}

std::string Cluster::sqlIn(const std::string& database, const std::string& statement) const {
    std::string output = run("psql", {"-XqtA", "--username=postgres", "--host", _folder.path(), "--port",
                                      std::to_string(port), "--dbname", database, "--command", statement});
    output.erase(output.find_last_not_of('\n') + 1);
    return output;
}

std::string Cluster::storeObject(const std::string& statements) const {
    return xml::object("PostgresStore", "<Arg>127.0.0.1</Arg><Arg type='int'>" + std::to_string(port) +
                                            "</Arg>" + xml::set("password", password) + statements);
}

} // namespace waybill::test

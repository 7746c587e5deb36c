#include "tests/bench/comparison/Limits.h"

#include "tests/bench/Content.h"
#include "tests/bench/Descriptor.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/comparison/Systems.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <array>

namespace waybill::bench {

namespace {

class BareServer : public Peer {
public:
    explicit BareServer(bool syncs) : _syncs(syncs) {
        std::vector<std::string> command{BARE_PROGRAM, std::to_string(_port)};
        if (syncs)
            command.push_back(folder() + "/ring");
        launch(command);
    }

    std::string syncMode() override {
        return std::string("one epoll loop that ") +
               (_syncs ? "writes the bodies over a file and syncs before it answers" : "only answers") +
               "; HTTP";
    }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        const std::string head =
            "POST /" + queue + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: " + std::to_string(bodySize) +
            "\r\n\r\n";
        return {_port, parseHttp, bodiesBetween(head, bodySize)};
    }

    std::vector<Subscription> subscriptions(const std::string&) const override { return {}; }

private:
    bool _syncs;
};

/// Makes those bodies durable.
using Commit = std::function<void(std::string_view bodies)>;

Commit openFile(const std::filesystem::path& path, bool grows) {
    constexpr std::size_t ringSize = 32 << 20;
    const auto file = std::make_shared<Descriptor>(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                                                   "creating a file");
    const auto write = [file](std::string_view bytes, std::size_t offset) {
        if (pwrite(file->get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
            static_cast<ssize_t>(bytes.size()))
            throwSystemError("writing a file");
    };
    const std::string page(4096, '\0');
    for (std::size_t offset = 0; !grows && offset < ringSize; offset += page.size())
        write(page, offset);
    return [=, offset = std::size_t{0}](std::string_view bodies) mutable {
        if (!grows && offset + bodies.size() > ringSize)
            offset = 0;
        write(bodies, std::exchange(offset, offset + bodies.size()));
        if (fdatasync(file->get()) != 0)
            throwSystemError("syncing a file");
    };
}

Commit openSqlite(const std::filesystem::path& path, std::size_t bodySize) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    const std::shared_ptr<sqlite3> database(opened, sqlite3_close_v2);
    const auto require = [database](bool succeeded) {
        if (!succeeded)
            throw std::runtime_error(std::string("SQLite: ") + sqlite3_errmsg(database.get()));
    };
    const auto execute = [=](const char* sql) {
        require(sqlite3_exec(database.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK);
    };
    execute("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, body BLOB)");
    sqlite3_stmt* prepared = nullptr;
    require(sqlite3_prepare_v2(opened, "INSERT INTO messages (body) VALUES (?)", -1, &prepared, nullptr) ==
            SQLITE_OK);
    const std::shared_ptr<sqlite3_stmt> insert(prepared, sqlite3_finalize);
    return [=](std::string_view bodies) {
        execute("BEGIN");
        for (; !bodies.empty(); bodies.remove_prefix(bodySize)) {
            sqlite3_bind_blob64(insert.get(), 1, bodies.data(), bodySize, nullptr);
            require(sqlite3_step(insert.get()) == SQLITE_DONE);
            sqlite3_reset(insert.get());
        }
        execute("COMMIT");
    };
}

struct Limit {
    std::string name;
    std::function<Commit(const std::filesystem::path&)> open;
    std::uint64_t batch = 0;
    PutFigures figures;

    void measure(const Options& options) {
        const test::Scratch scratch;
        const Commit commit = open(scratch.path() / "file");
        std::string bodies;
        for (std::uint64_t number = 0; number < batch; ++number)
            appendBody(bodies, number, options.bodySize);
        flushDisk();

        LoadResult result;
        const Usage before{secondsOn(CLOCK_THREAD_CPUTIME_ID)};
        for (const auto begin = Clock::now(); result.seconds < options.seconds / 5; result.answers += batch) {
            commit(bodies);
            result.latencies.add(secondsSince(begin) - result.seconds);
            result.seconds = secondsSince(begin);
        }
        figures.add(result, before, {secondsOn(CLOCK_THREAD_CPUTIME_ID)});
    }
};

} // namespace

std::unique_ptr<QueueServer> startBareServer(bool syncs) {
    return std::make_unique<BareServer>(syncs);
}

void measureStorageLimits(const Options& options) {
    using Path = std::filesystem::path;
    std::vector<Limit> limits;
    for (const std::uint64_t batch : {1, 64, 1024}) {
        limits.push_back(
            {"Write and `fdatasync`, in place", [](const Path& p) { return openFile(p, false); }, batch});
        limits.push_back(
            {"Write and `fdatasync`, appending", [](const Path& p) { return openFile(p, true); }, batch});
        limits.push_back({"SQLite inserts, WAL, `synchronous=FULL`",
                          [&](const Path& p) { return openSqlite(p, options.bodySize); }, batch});
    }
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        for (Limit& limit : limits)
            limit.measure(options);

    Table table(
        {"Messages a sync", "Work", "Messages a second", "CPU a message", "Median commit", "p99 commit"});
    for (const auto& [name, opener, batch, figures] : limits)
        table.add({show(batch), name, show(figures.rate, unit::count),
                   show(figures.cpuPerPut.median(), unit::microseconds),
                   show(figures.medianLatency.median(), unit::milliseconds),
                   show(figures.tailLatency.median(), unit::milliseconds)});
    table.print();
}

} // namespace waybill::bench

#pragma once

#include "plugins/common/Time.h"
#include "plugins/folderwatch/Journal.h"
#include "plugins/sdk/Logger.h"
#include "plugins/sdk/Publisher.h"

#include <span>
#include <thread>
#include <unordered_map>

namespace waybill::shipped {

struct WatchSettings {
    std::string directory;
    std::string queue;
    std::string contentType;
    std::string include = "*";
    std::vector<std::string> ignore{".*",     "~*",        "*~",         "*.tmp",       "*.temp",
                                    "*.part", "*.partial", "*.filepart", "*.crdownload"};
    Milliseconds quietTime{5000};
    Milliseconds interval{1000};
    unsigned concurrency = 1;

    bool operator==(const WatchSettings&) const = default;
};

/// Moves the files of one folder into a queue, on a thread of its own, from construction to destruction.
class Watcher {
public:
    Watcher(WatchSettings settings, std::filesystem::path dataDirectory, sdk::Publisher publisher);

private:
    /// Something that fails: it is logged once, and tried again at growing intervals.
    struct Trouble {
        std::string text;
        Milliseconds pause{0};
        Clock::time_point retryAt;
    };

    struct Tracked {
        Sighting file;
        Clock::time_point quietSince;
        std::uint64_t lastScan = 0;
        Trouble trouble;
    };

    /// One file's way through a batch.
    struct Attempt {
        enum class Result { NotTried, Queued, Interrupted, FileFailed, KeyReused, QueueRefused };

        Tracked* tracked;
        std::string key;
        /// False if no put with this key can have been stored.
        bool mayBeStored;
        Result result;
        std::string error{};
        Clock::duration took{};
    };

    void run(const std::stop_token& stop);
    void round(const std::stop_token& stop);
    bool wants(const std::string& name) const;

    /// Returns the files that are due, oldest first.
    std::vector<Tracked*> scan(const WatchedFolder& folder);
    void makeRoomInJournal(const WatchedFolder& folder);

    /// False if the queue refused.
    bool moveBatch(WatchedFolder& folder, std::vector<Attempt>& batch, const std::stop_token& stop);
    /// Files that are put by one thread, in order. False if the queue refused.
    bool putRun(const WatchedFolder& folder, std::span<Attempt* const> run,
                const std::stop_token& stop) const;
    /// With one sync, as far as nothing goes wrong. The others stay NotTried.
    void putTogether(const WatchedFolder& folder, std::span<Attempt* const> run,
                     const std::stop_token& stop) const;
    sdk::Outgoing messageFor(const Sighting& file) const;
    void put(const WatchedFolder& folder, Attempt& attempt, const std::stop_token& stop) const;

    /// Whether the file is queued and gone.
    bool settle(WatchedFolder& folder, const Attempt& attempt);
    void note(Trouble& trouble, const std::string& text, Clock::duration took = {}) const;

    const WatchSettings _settings;
    const std::filesystem::path _dataDirectory;
    const sdk::Publisher _publisher;
    const sdk::Logger _log{"waybill.FolderWatch"};

    std::unique_ptr<Journal> _journal;
    std::unordered_map<std::string, Tracked> _files;
    std::uint64_t _scans = 0;
    Clock::duration _scanTime{};
    Trouble _folderTrouble;
    Trouble _queueTrouble;

    std::jthread _thread;
};

} // namespace waybill::shipped

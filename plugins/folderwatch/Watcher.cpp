#include "plugins/folderwatch/Watcher.h"

#include "container/Text.h"

#include <atomic>
#include <condition_variable>
#include <fnmatch.h>
#include <istream>
#include <iterator>

namespace waybill::shipped {
namespace {

/// The files that share the syncs of the journal and the folder.
constexpr std::size_t batchSize = 256;
/// Neighbours of up to this size together are read into memory, and share the sync of the queue.
constexpr std::uint64_t runBytes = 1 << 20;
constexpr std::size_t maxTrackedFiles = 1'000'000;
constexpr Milliseconds longestPause{30'000};

/// What follows a scan or a failed try, so that slow ones cannot keep the disk busy. It has a bound because
/// a file server may have stalled for hours.
Clock::duration restAfter(Clock::duration work) {
    return std::min<Clock::duration>(10 * work, std::chrono::minutes(5));
}

} // namespace

Watcher::Watcher(WatchSettings settings, std::filesystem::path dataDirectory, sdk::Publisher publisher)
    : _settings(std::move(settings)), _dataDirectory(std::move(dataDirectory)),
      _publisher(std::move(publisher)), _thread([this](const std::stop_token& stop) { run(stop); }) {}

void Watcher::run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!stop.stop_requested()) {
        try {
            round(stop);
            if (!std::exchange(_folderTrouble, {}).text.empty())
                _log.info(_settings.directory + " is watched again");
        } catch (...) {
            note(_folderTrouble, currentErrorText());
        }
        const auto rest = std::max<Clock::duration>(_settings.interval, restAfter(_scanTime));
        const auto next = std::max({Clock::now() + rest, _folderTrouble.retryAt, _queueTrouble.retryAt});
        alarm.wait_until(lock, stop, next, [] { return false; });
    }
}

void Watcher::round(const std::stop_token& stop) {
    if (!_journal)
        _journal = std::make_unique<Journal>(_dataDirectory, _settings.directory);
    WatchedFolder folder(_settings.directory);
    const std::vector<Tracked*> due = scan(folder);
    makeRoomInJournal(folder);

    bool lackedRoom = false;
    bool refused = false;
    for (auto next = due.begin(); next != due.end() && !refused && !stop.stop_requested();) {
        // One file is enough to ask a queue that has just refused.
        const std::size_t size = _queueTrouble.pause == Milliseconds(0) ? batchSize : 1;
        std::vector<Attempt> batch;
        for (; next != due.end() && batch.size() < size; ++next) {
            if (const Journal::Entry* known = _journal->find((*next)->file))
                batch.push_back({*next, known->key, true,
                                 known->queued ? Attempt::Result::Queued : Attempt::Result::NotTried});
            else if (_journal->room() > 0)
                batch.push_back({*next, _journal->add((*next)->file).key, false, Attempt::Result::NotTried});
            else if (batch.empty())
                lackedRoom = true;
            else
                break;
        }
        refused = !moveBatch(folder, batch, stop);
    }
    // A queue that is full again and again is one trouble, which ends when the folder has caught up.
    if (!refused && (!due.empty() || _files.empty()))
        _queueTrouble = {};
    _journal->save();
    if (lackedRoom)
        throw std::runtime_error(std::to_string(Journal::maxEntries) +
                                 " queued files cannot be removed, so no more are queued");
}

bool Watcher::wants(const std::string& name) const {
    const auto matches = [&](const std::string& pattern) {
        return ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
    };
    return matches(_settings.include) &&
           std::none_of(_settings.ignore.begin(), _settings.ignore.end(), matches);
}

/// The quiet time is measured between scans, as a file server's clock need not agree with ours.
std::vector<Watcher::Tracked*> Watcher::scan(const WatchedFolder& folder) {
    const auto start = Clock::now();
    ++_scans;
    std::vector<Tracked*> changed;
    std::vector<Tracked*> due;
    const auto visit = [&](Sighting file) {
        const std::string path = (file.aside ? "/" : "") + file.name;
        if (_files.size() >= maxTrackedFiles && !_files.contains(path))
            return;
        Tracked& tracked = _files[path];
        if (tracked.lastScan == _scans)
            return;
        if (tracked.lastScan == 0 || tracked.file.state != file.state) {
            tracked = {std::move(file), Clock::now()};
            changed.push_back(&tracked);
        } else if (start >= std::max(tracked.quietSince + _settings.quietTime, tracked.trouble.retryAt)) {
            due.push_back(&tracked);
        }
        tracked.lastScan = _scans;
    };
    folder.list([this](const std::string& name) { return wants(name); }, visit);
    std::erase_if(_files, [this](const auto& entry) { return entry.second.lastScan != _scans; });

    // The files of one scan fall due together, whatever the order of the listing.
    const auto end = Clock::now();
    for (Tracked* tracked : changed)
        tracked->quietSince = end;
    _scanTime = end - start;
    std::sort(due.begin(), due.end(), [](const Tracked* a, const Tracked* b) {
        return std::tie(a->file.state.modified, a->file.name) <
               std::tie(b->file.state.modified, b->file.name);
    });
    return due;
}

void Watcher::makeRoomInJournal(const WatchedFolder& folder) {
    if (_journal->room() >= batchSize)
        return;
    // A file is forgotten only once it cannot come back.
    folder.sync();
    std::vector<const Sighting*> present;
    present.reserve(_files.size());
    for (const auto& entry : _files)
        present.push_back(&entry.second.file);
    _journal->keepOnly(present);
}

bool Watcher::moveBatch(WatchedFolder& folder, std::vector<Attempt>& batch, const std::stop_token& stop) {
    _journal->save();

    std::vector<std::vector<Attempt*>> runs;
    std::uint64_t bytes = 0;
    for (Attempt& attempt : batch) {
        if (attempt.result != Attempt::Result::NotTried)
            continue;
        const std::uint64_t size = attempt.tracked->file.state.size;
        bytes += size;
        if (runs.empty() || bytes > runBytes) {
            runs.emplace_back();
            bytes = size;
        }
        runs.back().push_back(&attempt);
    }

    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < runs.size(); index = next++)
            if (!putRun(folder, runs[index], stop))
                next = runs.size();
    };
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<std::size_t>(_settings.concurrency, runs.size()))
        others.emplace_back(work);
    work();
    others.clear();

    std::vector<const Sighting*> gone;
    for (const Attempt& attempt : batch)
        if (settle(folder, attempt))
            gone.push_back(&attempt.tracked->file);
    if (!gone.empty())
        folder.sync();
    for (const Sighting* file : gone)
        _journal->erase(*file);

    const auto refused = std::find_if(batch.begin(), batch.end(), [](const Attempt& attempt) {
        return attempt.result == Attempt::Result::QueueRefused;
    });
    if (refused != batch.end())
        note(_queueTrouble, refused->error, refused->took);
    else if (!gone.empty())
        _queueTrouble.pause = {};
    return refused == batch.end();
}

bool Watcher::putRun(const WatchedFolder& folder, std::span<Attempt* const> run,
                     const std::stop_token& stop) const {
    if (run.size() > 1)
        putTogether(folder, run, stop);
    for (Attempt* attempt : run) {
        if (attempt->result == Attempt::Result::NotTried)
            put(folder, *attempt, stop);
        if (attempt->result == Attempt::Result::QueueRefused)
            return false;
    }
    return true;
}

void Watcher::putTogether(const WatchedFolder& folder, std::span<Attempt* const> run,
                          const std::stop_token& stop) const {
    std::vector<sdk::Publication> publications;
    try {
        for (const Attempt* attempt : run) {
            const Sighting& file = attempt->tracked->file;
            const auto content = folder.read(file, stop);
            publications.push_back(
                {messageFor(file), {std::istreambuf_iterator(content.get()), {}}, attempt->key});
        }
    } catch (const std::exception&) {
        // That file's own put() meets the same trouble, and reports it.
    }
    try {
        for (Attempt* attempt : run.first(_publisher.putInOrder(publications))) {
            attempt->result = Attempt::Result::Queued;
            _log.debug(_settings.directory + ": " + quote(attempt->tracked->file.name) + " is queued");
        }
    } catch (...) {
        for (Attempt* attempt : run.first(publications.size()))
            attempt->mayBeStored = true;
    }
}

sdk::Outgoing Watcher::messageFor(const Sighting& file) const {
    return {.to = {_settings.queue}, .name = file.name, .contentType = _settings.contentType};
}

void Watcher::put(const WatchedFolder& folder, Attempt& attempt, const std::stop_token& stop) const {
    const Sighting& file = attempt.tracked->file;
    const auto start = Clock::now();
    try {
        const auto content = folder.read(file, stop);
        std::istream body(content.get());
        body.exceptions(std::ios::badbit);
        const sdk::Receipt receipt = _publisher.put(messageFor(file), body, attempt.key);
        attempt.result = Attempt::Result::Queued;
        _log.debug(_settings.directory + ": " + quote(file.name) + " is message " + receipt.id);
    } catch (const Interrupted& error) {
        attempt.result = Attempt::Result::Interrupted;
        _log.debug(_settings.directory + ": " + quote(file.name) + " waits: " + error.what());
    } catch (const sdk::PublishError& error) {
        attempt.error = error.what();
        attempt.mayBeStored |= error.kind() == sdk::PublishError::Kind::Unknown;
        if (error.code() == "key-reused")
            attempt.result = Attempt::Result::KeyReused;
        else if (error.code() == "too-large" || error.code() == "invalid")
            attempt.result = Attempt::Result::FileFailed;
        else
            attempt.result = Attempt::Result::QueueRefused;
    } catch (...) {
        attempt.error = currentErrorText();
        attempt.result = Attempt::Result::FileFailed;
    }
    attempt.took = Clock::now() - start;
}

bool Watcher::settle(WatchedFolder& folder, const Attempt& attempt) {
    Tracked& tracked = *attempt.tracked;
    if (attempt.result == Attempt::Result::Queued) {
        _journal->markQueued(tracked.file);
        try {
            return folder.remove(tracked.file);
        } catch (const DiskError& error) {
            note(tracked.trouble, quote(tracked.file.name) + " is queued, but stays: " + error.what());
            return false;
        }
    }
    // A key that was used for other content marks a file that changed but kept its size and time.
    if (!attempt.mayBeStored || attempt.result == Attempt::Result::KeyReused)
        _journal->erase(tracked.file);
    if (attempt.result == Attempt::Result::FileFailed)
        note(tracked.trouble, quote(tracked.file.name) + " is not queued: " + attempt.error, attempt.took);
    return false;
}

void Watcher::note(Trouble& trouble, const std::string& text, Clock::duration took) const {
    if (std::exchange(trouble.text, text) != text)
        _log.warning(_settings.directory + ": " + text);
    trouble.pause = std::min(std::max(2 * trouble.pause, _settings.interval), longestPause);
    trouble.retryAt = Clock::now() + std::max<Clock::duration>(trouble.pause, restAfter(took));
}

} // namespace waybill::shipped

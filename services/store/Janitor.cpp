#include "services/store/Janitor.h"

#include "services/queue/Store.h"
#include "services/store/File.h"

#include <pthread.h>

#include <utility>

namespace waybill {

Janitor::~Janitor() {
    {
        const std::lock_guard lock(_mutex);
        _closing = true;
    }
    _wakeUp.notify_one();
    if (_thread.joinable())
        _thread.join();
}

void Janitor::discard(std::filesystem::path file, std::uint64_t id) {
    const std::lock_guard lock(_mutex);
    _unwanted.emplace_back(std::move(file), id);
    if (!_thread.joinable())
        _thread = std::thread([this] { run(); });
    _wakeUp.notify_one();
}

std::vector<std::uint64_t> Janitor::takeDeleted() {
    const std::lock_guard lock(_mutex);
    return std::exchange(_deleted, {});
}

void Janitor::run() {
    pthread_setname_np(pthread_self(), "janitor");
    for (std::unique_lock lock(_mutex);;) {
        _wakeUp.wait(lock, [&] { return _closing || !_unwanted.empty(); });
        if (_unwanted.empty())
            return;
        const auto unwanted = std::exchange(_unwanted, {});
        lock.unlock();
        const auto gone = deleteAll(unwanted);
        lock.lock();
        _deleted.insert(_deleted.end(), gone.begin(), gone.end());
    }
}

// What cannot be deleted now keeps its row, and the next start tries again.
std::vector<std::uint64_t> Janitor::deleteAll(const Files& files) const {
    std::vector<std::uint64_t> gone;
    for (const auto& [file, id] : files) {
        std::error_code error;
        remove(file, error);
        if (id != 0 && !error)
            gone.push_back(id);
    }
    try {
        File::syncDirectory(_folder);
    } catch (const StoreError&) {
        gone.clear();
    }
    return gone;
}

} // namespace waybill

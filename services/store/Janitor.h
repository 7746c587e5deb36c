#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>
#include <vector>

namespace waybill {

/// Deletes files on a thread of its own, since that takes long for big ones. Any thread may call it.
class Janitor {
public:
    /// That of the files that have ids.
    explicit Janitor(std::filesystem::path folder) : _folder(std::move(folder)) {}
    /// Finishes what it was given.
    ~Janitor();

    void discard(std::filesystem::path file, std::uint64_t id = 0);
    /// The ids of the files that have gone for good since the last call.
    std::vector<std::uint64_t> takeDeleted();

private:
    using Files = std::vector<std::pair<std::filesystem::path, std::uint64_t>>;

    void run();
    std::vector<std::uint64_t> deleteAll(const Files& files) const;

    const std::filesystem::path _folder;
    std::mutex _mutex;
    std::condition_variable _wakeUp;
    Files _unwanted;
    std::vector<std::uint64_t> _deleted;
    bool _closing = false;
    std::thread _thread;
};

} // namespace waybill

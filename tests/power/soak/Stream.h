#pragma once

#include "tests/support/TestSite.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace waybill::test {

/// A paced sender and a reader of numbered messages. Each repeats a request until it is answered, so the
/// reader must see every number once and in order.
class Stream {
public:
    Stream(const TestSite& source, const TestSite& target, std::string queue, double rate);

    /// Stops sending, and waits until all has been read.
    void finish();
    std::uint64_t delivered() const { return _read; }
    /// The first; empty if there is none.
    std::string finding() const;

private:
    void send(const std::stop_token& stop, double rate);
    void read(const std::stop_token& stop);
    void report(const std::string& text);

    const TestSite& _source;
    const TestSite& _target;
    const std::string _queue;
    std::atomic<std::uint64_t> _sent = 0;
    std::atomic<std::uint64_t> _read = 0;
    mutable std::mutex _mutex;
    std::string _finding;
    std::jthread _sender;
    std::jthread _reader;
};

} // namespace waybill::test

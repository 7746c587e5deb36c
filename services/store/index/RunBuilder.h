#pragma once

#include "services/store/index/Run.h"

namespace waybill {

/// Makes a run of some messages: it takes them, sorts their entries, and writes those in slices.
class RunBuilder {
public:
    static constexpr std::size_t mostMessages = 32 * 1024;

    RunBuilder();

    /// In the order of their sequences, until it is full.
    void add(const Message& message);
    bool isFull() const;
    std::size_t messages() const { return _sequences.size(); }

    /// No message may follow.
    void sort();
    std::size_t entries() const { return _entries.size(); }
    void write(std::size_t first, std::size_t end, RunWriter writer) const;

private:
    /// A term, and below it the place of its message's sequence.
    std::vector<std::uint64_t> _entries;
    std::vector<Sequence> _sequences;
};

} // namespace waybill

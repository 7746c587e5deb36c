#pragma once

#include "tests/bench/Samples.h"

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

/// What the figures were taken on, and what its disk can do with no broker in the way.
namespace waybill::bench {

/// The processor, memory, kernel, present load, and the file system of the scratch folders.
std::string describeMachine();

/// Its children, theirs, and so on.
std::vector<pid_t> processesBelow(pid_t root);

struct Usage {
    /// In user and kernel mode, since the start.
    double cpuSeconds = 0;
    double residentBytes = 0;

    Usage operator+(const Usage& other) const {
        return {cpuSeconds + other.cpuSeconds, residentBytes + other.residentBytes};
    }
};

/// Summed over that process and those below it that still run.
Usage usageOf(pid_t root);

/// Writes out what earlier measurements left in the page cache, so that the next does not pay for it.
void flushDisk();

/// The seconds that `dd conv=fsync` takes to write that much.
double timeDd(std::uint64_t mebibytes);

} // namespace waybill::bench

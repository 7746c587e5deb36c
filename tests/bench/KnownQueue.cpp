#include "tests/bench/KnownQueue.h"

#include "tests/bench/Content.h"
#include "tests/bench/Report.h"

#include <utility>

namespace waybill::bench {

namespace {

constexpr const char* queue = "Backlog";
constexpr const char* warmUpQueue = "Bench:WarmUp";
constexpr std::uint64_t warmUpBytes = 32 << 20;
constexpr std::size_t warmUpBodySize = 4096;
constexpr std::uint64_t warmUpMessages = warmUpBytes / warmUpBodySize;
constexpr const char* rarePrefix = "rare-";
constexpr const char* correlationHeader = "Waybill-Correlation-Id";
/// More than all the selections together use up.
constexpr std::uint64_t candidatesPerSample = 8;

} // namespace

KnownQueue::KnownQueue(std::uint64_t depth, Names names, std::size_t bodySize, std::uint64_t samples)
    : _server(WaybillSetup()
                  .serve(queue)
                  .serve(warmUpQueue)
                  .consume(warmUpQueue, "count", warmUpMessages, warmUpBodySize)),
      _names(names), _bodySize(bodySize), _initialDepth(depth), _nextNumber(depth),
      _candidateDistance(std::max<std::uint64_t>(1, depth / (samples * candidatesPerSample))) {
    const std::uint64_t rareDistance = std::max<std::uint64_t>(20, depth / samples);
    for (std::uint64_t number = rareDistance - 1; number < depth; number += rareDistance)
        _rare.insert(number);
}

void KnownQueue::warmUp() {
    runLoad(_server.puts(warmUpQueue, warmUpBodySize), {4, 256}, {.requests = warmUpMessages});
    _server.awaitEmpty(warmUpQueue);
}

LoadResult KnownQueue::fill() {
    const auto request = [this](std::string& out, std::uint64_t number) {
        _server.appendPutHead(out, queue, name(number), _bodySize,
                              correlationHeader + (": " + correlationIdOf(number)) + "\r\n");
        appendBody(out, number, _bodySize);
    };
    const auto answered = [this](std::uint64_t number, const Answer& answer) {
        if (isCandidate(number))
            _candidates.emplace(number, headerOf(answer.head, "Waybill-Id"));
    };
    return runLoad({_server.port(), parseHttp, request, answered}, {1, 1024}, {.requests = _initialDepth});
}

KnownQueue::Timings KnownQueue::replace(Selection selection) {
    const Wanted wanted = choose(selection);
    const std::string target = std::string("/") + queue + "?first" + wanted.query;

    Timings timings;
    const auto start = Clock::now();
    const auto reply = _server.expect(200, "GET", target);
    timings.get = secondsSince(start);
    _server.expect(204, "DELETE", reply.header("Content-Location"));
    timings.getAndDelete = secondsSince(start);
    check(reply.body == bodyOf(wanted.number, _bodySize), target + " gave " +
                                                              reply.header("Content-Location") +
                                                              " without the body of " + name(wanted.number));

    const std::uint64_t bytesRead = _server.process().bytesReadFromDisk();
    timings.readDisk = std::exchange(_bytesReadFromDisk, bytesRead) != bytesRead;

    _deleted.insert(wanted.number);
    _candidates.erase(wanted.number);
    const bool wasRare = _rare.erase(wanted.number) > 0;
    const auto putStart = Clock::now();
    put(wasRare);
    timings.put = secondsSince(putStart);
    return timings;
}

double KnownQueue::timeDepth() {
    const auto start = Clock::now();
    const std::uint64_t depth = _server.depth(queue);
    const double seconds = secondsSince(start);
    const std::uint64_t expected = _nextNumber - _deleted.size();
    check(depth == expected, "the queue holds " + show(depth) + " messages instead of " + show(expected));
    return seconds;
}

double KnownQueue::timeRestart() {
    _server.crashAndRestart();
    put(false);
    return secondsSince(_server.startTime());
}

KnownQueue::Wanted KnownQueue::choose(Selection selection) {
    if (selection == Selection::First) {
        while (_deleted.contains(_oldest))
            ++_oldest;
        return {_oldest, ""};
    }
    if (selection == Selection::RareNamePrefix)
        return {*_rare.begin(), std::string("&s=") + rarePrefix + '*'};

    check(!_candidates.empty(), "no message is left to select");
    const auto& [number, id] =
        *std::next(_candidates.begin(), static_cast<std::ptrdiff_t>(_random() % _candidates.size()));
    const auto [start, middle, end] = partsOfName(number);
    switch (selection) {
    case Selection::NamePrefix:
        return {number, "&s=" + start + middle + '*'};
    case Selection::NameSuffix:
        return {number, "&s=*" + middle + end};
    case Selection::NameInfix:
        return {number, "&s=*" + middle + '*'};
    case Selection::CorrelationId:
        return {number, "&correlationId=" + correlationIdOf(number)};
    default:
        return {number, "&id=" + id};
    }
}

KnownQueue::NameParts KnownQueue::partsOfName(std::uint64_t number) const {
    const std::string random = nameOf(number);
    if (_names == Names::Random)
        return {random.substr(0, 2), random.substr(2, 12), random.substr(14)};
    const std::uint64_t day = number / 200'000 % 28;
    return {"INV!B" + random.substr(0, 2) + '_' + std::to_string(20'270'101 + day) + '_',
            std::to_string(1'000'000'000 + number).substr(1), ".xml"};
}

std::string KnownQueue::name(std::uint64_t number) const {
    const auto [start, middle, end] = partsOfName(number);
    return (_rare.contains(number) ? rarePrefix : "") + start + middle + end;
}

void KnownQueue::put(bool rare) {
    const std::uint64_t number = _nextNumber++;
    if (rare)
        _rare.insert(number);
    const auto reply =
        _server.expect(201, "POST", std::string("/") + queue + '/' + name(number), bodyOf(number, _bodySize),
                       {{correlationHeader, correlationIdOf(number)}});
    if (isCandidate(number))
        _candidates.emplace(number, reply.header("Waybill-Id"));
}

bool KnownQueue::isCandidate(std::uint64_t number) const {
    return number % _candidateDistance == 0 && !_rare.contains(number);
}

} // namespace waybill::bench

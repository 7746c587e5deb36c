#include "services/link/Protocol.h"

#include "services/queue/Codec.h"
#include "services/queue/Limits.h"

#include <Poco/DeflatingStream.h>
#include <Poco/InflatingStream.h>
#include <Poco/MemoryStream.h>

#include <algorithm>
#include <sstream>

namespace waybill::link {
namespace {

constexpr std::string_view magic = "WBL";
constexpr std::string_view compressedMagic = "WBZ";
constexpr std::size_t sealBytes = 8;
/// Of lanes, messages or answers in one frame. No sender reaches it.
constexpr std::size_t maxEntries = 16 * 1024;
constexpr std::size_t longestWords = 4 * limits::field;
constexpr std::array answerStatuses{Status::Ok, Status::ConsumerFailed, Status::TimedOut};

std::string sealOf(std::string_view content) {
    std::string seal;
    for (auto checksum = checksumOf(content); seal.size() < sealBytes; checksum >>= 8)
        seal += static_cast<char>(checksum);
    return seal;
}

class FrameWriter : public Encoder {
public:
    explicit FrameWriter(std::string& frame) : Encoder(frame), _frame(frame) {
        frame += magic;
        number(protocolVersion);
    }

    void peer(const Peer& value) { text(value.server).number(value.store); }
    void tag(const Tag& value) { number(value.epoch).number(value.sequence); }
    void progress(const Progress& value) { number(value.taken).text(value.obstacle); }

    void item(const Item& value) {
        tag(value.tag);
        time(value.lifetime ? *value.lifetime + 1 : 0).time(value.delay).envelope(value.envelope);
        number(value.size).number(value.checksum).text(value.body);
    }

    void answer(const Answer& value) {
        const auto status = std::find(answerStatuses.begin(), answerStatuses.end(), value.reply.status);
        id(value.id)
            .number(status - answerStatuses.begin())
            .text(value.reply.body)
            .text(value.reply.contentType);
    }

    void errand(const Errand& value) { number(value.number).text(value.frame); }
    void hop(const Hop& value) { text(value.server).time(value.time); }

    /// A count, and that many entries.
    template <typename Entries, typename Write>
    void list(const Entries& entries, const Write& write) {
        number(entries.size());
        for (const auto& entry : entries)
            write(entry);
    }

    void fetch(const Fetch& value) {
        time(value.wait ? *value.wait + 1 : 0).number(value.compresses).number(value.bandwidth);
        list(value.underWay, [&](std::uint64_t entry) { number(entry); });
        list(value.done, [&](const Errand& entry) { errand(entry); });
    }

    void enquiry(const Enquiry& value) {
        const Selector& selector = value.selector;
        number(selector.id.has_value());
        if (selector.id)
            id(*selector.id);
        for (const auto* part : {&selector.correlationId, &selector.name, &selector.namePattern})
            if (number(part->has_value()); *part)
                text(**part);
        number(value.limit).time(value.patience);
        list(value.path, [&](const std::string& server) { text(server); });
    }

    void trace(const ServerTrace& value) {
        text(value.server).text(value.error.substr(0, longestWords)).number(value.trace.complete);
        list(value.trace.passages, [&](const Passage& passage) {
            id(passage.id).text(passage.name).text(passage.correlationId).number(passage.size);
            hop(passage.origin);
            list(passage.hops, [&](const Hop& entry) { hop(entry); });
            text(passage.queue.link).address(passage.queue.address).time(passage.storedTime);
            number(static_cast<unsigned>(passage.fate)).text(passage.detail.substr(0, longestWords));
            time(passage.endTime);
        });
    }

    void seal() { _frame += sealOf(_frame); }

private:
    std::string& _frame;
};

std::string_view contentOf(std::string_view frame) {
    if (!frame.starts_with(magic) || frame.size() <= magic.size() + sealBytes)
        throw FormatError("this is not a frame of Waybill's link protocol");
    if (const auto version = Decoder(frame.substr(magic.size())).number(); version != protocolVersion)
        throw FormatError("the frame is in version " + std::to_string(version) +
                          " of the link protocol, and its reader knows only version " +
                          std::to_string(protocolVersion) + "; upgrade the older server");
    const auto content = frame.substr(0, frame.size() - sealBytes);
    if (frame.substr(content.size()) != sealOf(content))
        throw FormatError("the frame was cut or damaged on its way");
    return content.substr(magic.size() + 1);
}

class FrameReader : public Decoder {
public:
    explicit FrameReader(std::string_view frame) : Decoder(contentOf(frame)) {}

    std::string words(std::size_t longest = longestWords) { return std::string(text(longest)); }
    Peer peer() { return {words(limits::field), number()}; }
    Tag tag() { return {number(), number()}; }
    Progress progress() { return {number(), words()}; }

    Item item() {
        Item value{tag()};
        if (const auto lifetime = static_cast<Millis>(number(limits::duration + 1)); lifetime != 0)
            value.lifetime = lifetime - 1;
        value.delay = static_cast<Millis>(number(limits::duration));
        envelope(value.envelope);
        value.size = number();
        value.checksum = number();
        value.body = text();
        if (value.sliced() && !value.body.empty())
            throw FormatError("a body is not as long as its message says");
        if (value.envelope.kind == Kind::Synchronous && !value.lifetime)
            throw FormatError("a synchronous message has no deadline");
        return value;
    }

    /// Reads a count, and that many entries.
    template <typename Read>
    auto list(const Read& read) {
        const auto count = number(_entriesLeft);
        _entriesLeft -= count;
        std::vector<decltype(read())> entries;
        entries.reserve(count);
        while (entries.size() < count)
            entries.push_back(read());
        return entries;
    }

    Answer answer() {
        return {id(),
                {answerStatuses.at(number(answerStatuses.size() - 1)), words(limits::replyBytes), words()}};
    }

    Errand errand() { return {number(), std::string(text())}; }
    Hop hop() { return {words(limits::field), time()}; }

    Fetch fetch() {
        Fetch value;
        if (const auto wait = static_cast<Millis>(number(limits::duration)); wait != 0)
            value.wait = wait - 1;
        value.compresses = number(1) != 0;
        value.bandwidth = number();
        if (value.bandwidth != 0 && value.bandwidth < leastBandwidth)
            throw FormatError("the bandwidth is below the least");
        value.underWay = list([&] { return number(); });
        value.done = list([&] { return errand(); });
        return value;
    }

    Enquiry enquiry() {
        Enquiry value;
        Selector& selector = value.selector;
        if (number(1) != 0)
            selector.id = id();
        for (auto* part : {&selector.correlationId, &selector.name, &selector.namePattern})
            if (number(1) != 0)
                *part = words();
        value.limit = number(maxTracedPassages);
        value.patience = static_cast<Millis>(number(traceTime));
        value.path = list([&] { return words(limits::field); });
        return value;
    }

    Passage passage() {
        Passage value{id(), words(), words(), number(), hop()};
        value.hops.resize(number(limits::hops));
        std::generate(value.hops.begin(), value.hops.end(), [&] { return hop(); });
        value.queue = {words(), address()};
        value.storedTime = time();
        value.fate = static_cast<Fate>(number(static_cast<unsigned>(Fate::Moved)));
        value.detail = words();
        value.endTime = time();
        return value;
    }

    ServerTrace trace() {
        ServerTrace value{words(limits::field), words()};
        value.trace.complete = number(1) != 0;
        value.trace.passages = list([&] { return passage(); });
        return value;
    }

    void finish() const {
        if (!atEnd())
            throw FormatError("the frame has bytes after its end");
    }

private:
    std::size_t _entriesLeft = maxEntries;
};

std::string inflate(std::string_view packed, std::size_t largest) {
    Decoder in(packed);
    std::string frame(in.number(largest), '\0');
    const std::string_view deflated = in.text();
    Poco::MemoryInputStream source(deflated.data(), std::ssize(deflated));
    // A failure leaves the frame with a wrong checksum.
    Poco::InflatingInputStream(source).read(frame.data(), std::ssize(frame));
    return frame;
}

/// Spares a large frame from being copied as it grows.
std::size_t likelySize(const Request& request) {
    constexpr std::size_t overhead = 256;
    std::size_t size = overhead + (request.slice ? request.slice->bytes.size() : 0);
    for (const auto& lane : request.lanes)
        for (const auto& item : lane.items)
            size += overhead + item.body.size();
    return size;
}

} // namespace

std::string encode(const Request& request) {
    std::string frame;
    frame.reserve(likelySize(request));
    FrameWriter out(frame);
    out.number(static_cast<unsigned>(request.type));
    out.peer(request.from);
    out.text(request.link);
    out.peer(request.to);
    out.number(request.slice.has_value());
    if (const auto& slice = request.slice) {
        out.text(slice->lane);
        out.tag(slice->tag);
        out.address(slice->to).number(slice->size).number(slice->offset).text(slice->bytes);
    }
    out.list(request.lanes, [&](const LaneBatch& lane) {
        out.text(lane.lane).address(lane.to);
        out.tag(lane.acknowledged);
        out.list(lane.items, [&](const Item& item) { out.item(item); });
    });
    out.list(request.collected, [&](const MessageId& id) { out.id(id); });
    if (request.type == Request::Type::Fetch)
        out.fetch(request.fetch);
    else if (request.type == Request::Type::Trace)
        out.enquiry(request.enquiry);
    out.seal();
    return frame;
}

std::string compress(std::string frame) {
    constexpr int fastest = 1;
    std::ostringstream deflated;
    Poco::DeflatingOutputStream deflater(deflated, Poco::DeflatingStreamBuf::STREAM_ZLIB, fastest);
    deflater.write(frame.data(), std::ssize(frame));
    deflater.close();
    std::string packed(compressedMagic);
    Encoder(packed).number(frame.size()).text(deflated.view());
    return packed.size() < frame.size() ? std::move(packed) : std::move(frame);
}

Request decodeRequest(std::string_view frame, std::size_t largest) {
    std::string inflated;
    if (frame.starts_with(compressedMagic))
        frame = inflated = inflate(frame.substr(compressedMagic.size()), largest);
    FrameReader in(frame);
    Request request{static_cast<Request::Type>(in.number(static_cast<unsigned>(Request::Type::Trace))),
                    in.peer(), in.words(), in.peer()};
    if (in.number(1) != 0)
        request.slice =
            Slice{in.words(), in.tag(), in.address(), in.number(), in.number(), in.words(sliceBytes)};
    request.lanes = in.list([&] {
        return LaneBatch{in.words(), in.address(), in.tag(), in.list([&] { return in.item(); })};
    });
    request.collected = in.list([&] { return in.id(); });
    if (request.type == Request::Type::Fetch)
        request.fetch = in.fetch();
    else if (request.type == Request::Type::Trace)
        request.enquiry = in.enquiry();
    in.finish();
    return request;
}

std::string encode(const Response& response) {
    std::string frame;
    FrameWriter out(frame);
    out.peer(response.from);
    out.number(response.slice.has_value());
    if (response.slice)
        out.progress(*response.slice);
    out.list(response.lanes, [&](const Progress& lane) { out.progress(lane); });
    out.list(response.gaps, [&](const std::string& gap) { out.text(gap); });
    out.list(response.answers, [&](const Answer& answer) { out.answer(answer); });
    out.list(response.errands, [&](const Errand& errand) { out.errand(errand); });
    out.list(response.traces, [&](const ServerTrace& trace) { out.trace(trace); });
    out.seal();
    return frame;
}

Response decodeResponse(std::string_view frame) {
    FrameReader in(frame);
    Response response{in.peer()};
    if (in.number(1) != 0)
        response.slice = in.progress();
    response.lanes = in.list([&] { return in.progress(); });
    response.gaps = in.list([&] { return in.words(8 * limits::field); });
    response.answers = in.list([&] { return in.answer(); });
    response.errands = in.list([&] { return in.errand(); });
    response.traces = in.list([&] { return in.trace(); });
    in.finish();
    return response;
}

} // namespace waybill::link

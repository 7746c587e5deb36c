#include "services/agmq/remote/AgmqCarrier.h"

#include "services/agmq/StampedName.h"
#include "services/agmq/remote/TaggedPost.h"
#include "services/net/RequestTarget.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

namespace waybill::agmq {
namespace {

using link::Request;

/// POSTs between two commits of their removal. A server that is not Waybill gets these again after a crash.
constexpr std::size_t postsPerBatch = 64;
/// A batch ends after this long, so that a pause or a lifetime does not wait for a slow server to take it
/// all.
constexpr Millis batchTime = 50;
constexpr std::size_t answerBytes = 4096;
constexpr int headersTooLarge = 431;

bool tookAny(const link::Response& response) {
    return std::any_of(response.lanes.begin(), response.lanes.end(),
                       [](const auto& lane) { return lane.taken != 0; });
}

/// What the two connections of one link share.
struct Destination {
    const std::string queue;
    const HttpFields credentials;
    /// By the answer to the last POST that was taken.
    std::atomic<bool> isWaybill = false;
};

class AgmqCarrier : public link::Carrier {
public:
    AgmqCarrier(HttpCaller& caller, std::shared_ptr<Destination> destination)
        : _caller(caller), _destination(std::move(destination)) {}

    link::Response carry(const Request& request) override {
        link::Response response;
        if (request.type == Request::Type::Greeting) {
            _caller.connect();
            _batches = false;
        } else if (request.type == Request::Type::Collect) {
            if (!_destination->isWaybill)
                throw std::runtime_error("the server gives no replies");
            response = sendFrame(request);
        } else {
            response = _batches && !holdsUnsentBody(request) ? sendFrame(request) : postEach(request);
            if (std::exchange(_headersWereTooLarge, false) && !tookAny(response) && maySend())
                tryAsFrame(request, response);
        }
        // AGMQ has no greeting, so messages are bound to the destination, whoever answers there.
        response.from = {request.link, checksumOf(request.link)};
        if (!_batches)
            response.batchLimit = postsPerBatch;
        return response;
    }

private:
    link::Response sendFrame(const Request& request) {
        return link::exchangeFrame(_caller, request,
                                   encodePathSegment(_destination->queue).insert(0, batchPath),
                                   _destination->credentials);
    }

    /// A frame has room for more properties than headers have. If the server takes none, its refusal stands.
    void tryAsFrame(const Request& request, link::Response& refusal) {
        try {
            refusal = sendFrame(request);
            _destination->isWaybill = _batches = true;
        } catch (const std::runtime_error&) {
            return;
        }
    }

    bool holdsUnsentBody(const Request& request) const {
        return std::any_of(request.lanes.begin(), request.lanes.end(),
                           [&](const auto& lane) { return _unsent.contains(lane.lane); });
    }

    link::Response postEach(const Request& request) {
        link::Response response;
        const Millis end = systemClock().steady() + batchTime;
        bool goesOn = true;
        for (const auto& lane : request.lanes) {
            _unsent.erase(lane.lane);
            link::Progress& progress = response.lanes.emplace_back();
            while (goesOn && progress.taken < lane.items.size())
                goesOn = post(request, lane, progress, response) && systemClock().steady() < end && maySend();
        }
        // A POST cannot go in slices: the body streams with its message, in the next batch.
        if (request.slice) {
            response.slice = {request.slice->size};
            _unsent.insert(request.slice->lane);
        }
        return response;
    }

    /// Posts the lane's next message. False if the rest should wait for another batch.
    bool post(const Request& request, const link::LaneBatch& lane, link::Progress& progress,
              link::Response& response) {
        const link::Item& item = lane.items[progress.taken];
        if (item.lifetime == 0 && !_destination->isWaybill) {
            response.notes.push_back(summaryOf({item.envelope, *item.whole}) +
                                     ": discarded at the end of the sender's lifetime");
            ++progress.taken;
            return true;
        }

        HttpAnswer answer;
        try {
            answer = _caller.call(callFor(request, lane, progress.taken));
        } catch (const std::runtime_error& error) {
            // What was taken before must be confirmed first. The next batch then meets the failure again.
            if (tookAny(response))
                return false;
            if (dynamic_cast<const StoreError*>(&error) == nullptr)
                throw;
            progress.obstacle = error.what();
            return false;
        }
        if (!answer.succeeded()) {
            _headersWereTooLarge = answer.status == headersTooLarge;
            progress.obstacle = answer.summary() + ", for " + summaryOf({item.envelope, *item.whole});
            return false;
        }
        ++progress.taken;
        if (const auto gap = answer.header(gapHeader))
            response.gaps.emplace_back(*gap);
        _destination->isWaybill = _batches = answer.header(serverHeader).has_value();
        return !_batches;
    }

    HttpCall callFor(const Request& request, const link::LaneBatch& lane, std::size_t index) const {
        const link::Item& item = lane.items[index];
        HttpCall call{
            "POST",
            '/' + encodePathSegment(_destination->queue) + '/' +
                encodePathSegment(StampedName{item.envelope.name, item.tag.sequence}.text()),
            headersOf(request, lane, item, index == 0 ? lane.acknowledged : lane.items[index - 1].tag),
            item.body};
        call.headers.insert(call.headers.end(), _destination->credentials.begin(),
                            _destination->credentials.end());
        if (item.sliced()) {
            call.streamedSize = item.size;
            call.readBody = [stream = std::make_shared<BodyStream>(Message{item.envelope, *item.whole})](
                                char* buffer, std::size_t size) {
                return stream->read({buffer, size});
            };
        }
        call.maxAnswerBytes = answerBytes;
        call.needsAnswerBody = false;
        return call;
    }

    HttpCaller& _caller;
    const std::shared_ptr<Destination> _destination;
    bool _batches = false;
    bool _headersWereTooLarge = false;
    /// Lanes whose large body the sender takes to have gone ahead.
    std::set<std::string> _unsent;
};

} // namespace

link::CarrierFactory carrierTo(const std::string& queue, const std::string& password) {
    const std::shared_ptr<Destination> destination(
        new Destination{queue, password.empty() ? HttpFields() : HttpFields{{"Password", password}}});
    return {queue + '\n' + password,
            [destination](HttpCaller& caller) { return std::make_unique<AgmqCarrier>(caller, destination); }};
}

} // namespace waybill::agmq

#include "services/link/Receiver.h"

#include "services/queue/Codec.h"
#include "services/queue/ForgottenTag.h"
#include "services/queue/Topology.h"

#include <set>
#include <utility>

namespace waybill::link {
namespace {

constexpr Millis markLifetime = 400 * day;

std::string mailboxOf(const Request& request) {
    std::string name;
    Encoder(name).text(request.from.server).number(request.from.store).text(request.link);
    return name;
}

Record recordOf(RecordKey key, const Tag& tag, Millis now) {
    Record record{std::move(key), {}, now + markLifetime};
    Encoder(record.value).number(tag.epoch).number(tag.sequence);
    return record;
}

Tag tagIn(const Transaction& transaction, const RecordKey& key) {
    Decoder in(transaction.record(key));
    return in.atEnd() ? Tag{} : Tag{in.number(), in.number()};
}

} // namespace

/// Takes one batch in one commit.
class Receiver::Delivery : public Work {
public:
    /// Blocks while it writes the bodies that belong in files.
    Delivery(std::shared_ptr<Receiver> receiver, Request request, Response response, std::string source,
             Respond respond)
        : _receiver(std::move(receiver)), _sender(request.from), _proven(request.proven),
          _response(std::move(response)), _source(std::move(source)), _respond(std::move(respond)) {
        for (auto& batch : request.lanes)
            unpack(batch, mailboxOf(request));
    }

    void recordsToRead(std::vector<RecordKey>& keys) const override {
        for (const auto& lane : _lanes) {
            keys.push_back(lastTakenKey(lane));
            std::set<Epoch> epochs{lane.acknowledged.epoch};
            for (const auto& tag : lane.tags)
                epochs.insert(tag.epoch);
            for (const Epoch epoch : epochs)
                for (auto& key : markKeys(lane, epoch))
                    keys.push_back(std::move(key));
        }
    }

    void stage(Transaction& transaction) override {
        _response.lanes.clear();
        _response.gaps.clear();
        for (auto& lane : _lanes)
            _response.lanes.push_back(take(transaction, lane));
    }

    void finish(Status status) override {
        if (status == Status::Unknown)
            return _respond(std::nullopt);
        if (status != Status::Ok) {
            _response.gaps.clear();
            _response.lanes.assign(_lanes.size(), {0, std::string(describe(status))});
        }
        for (std::size_t index = 0; index < _lanes.size(); ++index) {
            const std::size_t taken = _response.lanes[index].taken;
            _response.stored += taken - std::min(taken, _lanes[index].repeats);
            report(_lanes[index], taken);
        }
        for (const auto& gap : _response.gaps)
            _receiver->_log(Severity::Error, gap);
        _respond(std::move(_response));
    }

private:
    struct Lane {
        std::string name;
        Address to;
        Tag acknowledged;
        std::vector<Tag> tags;
        /// For the first tags; fewer if a body could not be had, and then `obstacle` says why.
        std::vector<Arrival> arrivals;
        std::string obstacle;
        /// How many of the first messages had been taken before.
        std::size_t repeats = 0;
        bool hasUpload = false;
    };

    // Nothing proves a store's number, so a mark under it must not count against a proven sender.
    std::vector<RecordKey> markKeys(const Lane& lane, Epoch epoch) const {
        std::vector<RecordKey> keys(_proven ? 1 : 2, {RecordKind::Mark});
        Encoder(keys.front().name).number(0).text(_sender.server).text(lane.name).number(epoch);
        if (!_proven)
            Encoder(keys.back().name).number(1).number(_sender.store).text(lane.name).number(epoch);
        return keys;
    }

    Sequence markOf(const Transaction& transaction, const Lane& lane, Epoch epoch) const {
        Sequence mark = 0;
        for (const auto& key : markKeys(lane, epoch))
            mark = std::max(mark, tagIn(transaction, key).sequence);
        return mark;
    }

    RecordKey lastTakenKey(const Lane& lane) const {
        RecordKey key{RecordKind::LastTaken};
        Encoder(key.name).text(_sender.server).text(lane.name);
        return key;
    }

    void unpack(LaneBatch& batch, const std::string& mailbox) {
        Lane& lane = _lanes.emplace_back(Lane{batch.lane, batch.to, batch.acknowledged});
        for (const auto& item : batch.items) {
            lane.tags.push_back(item.tag);
            lane.hasUpload = lane.hasUpload || item.sliced();
        }
        lane.arrivals.reserve(batch.items.size());
        try {
            for (auto& item : batch.items) {
                Body body = bodyOf(lane, item);
                ReplyHandler onReply =
                    item.envelope.kind == Kind::Synchronous ? replyHandler(item, mailbox) : ReplyHandler();
                lane.arrivals.push_back({batch.to, std::move(item.envelope), std::move(body), item.lifetime,
                                         item.delay, std::move(onReply), item.fault});
            }
        } catch (const StoreError& error) {
            lane.obstacle = error.what();
        }
    }

    Body bodyOf(const Lane& lane, Item& item) const {
        if (item.whole) {
            if (item.whole->checksum() == item.checksum)
                return *item.whole;
            throw StoreError("a body does not match its checksum");
        }
        if (item.sliced()) {
            if (auto body = _receiver->_uploads.find(_sender, lane.name, item))
                return *body;
            throw StoreError("a large body has not arrived whole, and is sent again");
        }
        Body body(std::move(item.body));
        if (body.checksum() != item.checksum)
            throw StoreError("a body does not match its checksum");
        if (item.size <= Body::inlineLimit)
            return body;
        const auto writer = _receiver->_engine.createBody();
        writer->write(body.bytes());
        return writer->finish();
    }

    ReplyHandler replyHandler(const Item& item, const std::string& mailbox) const {
        const Millis keepUntil = _receiver->_engine.now() + *item.lifetime + minute;
        return [receiver = _receiver, mailbox, id = item.envelope.id, keepUntil,
                server = _response.from.server](Reply reply) {
            if (reply.status != Status::Ok && reply.status != Status::ConsumerFailed &&
                reply.status != Status::TimedOut)
                reply = {Status::ConsumerFailed, server + ": " + std::string(describe(reply.status))};
            receiver->_mailboxes.post(mailbox, {id, std::move(reply)}, keepUntil, receiver->_engine.now());
        };
    }

    Progress take(Transaction& transaction, Lane& lane) {
        const bool lostHere = markOf(transaction, lane, lane.acknowledged.epoch) < lane.acknowledged.sequence;
        const Tag lastTaken = tagIn(transaction, lastTakenKey(lane));

        Progress progress;
        lane.repeats = 0;
        std::map<Epoch, Sequence> marks;
        for (; progress.taken < lane.tags.size(); ++progress.taken) {
            const Tag& tag = lane.tags[progress.taken];
            const auto [mark, unread] = marks.try_emplace(tag.epoch);
            if (unread)
                mark->second = markOf(transaction, lane, tag.epoch);
            if (tag.sequence <= mark->second) {
                ++lane.repeats;
                continue;
            }
            if (progress.taken >= lane.arrivals.size()) {
                progress.obstacle = lane.obstacle;
                break;
            }
            if (const Status status = transaction.arrive(lane.arrivals[progress.taken]);
                status != Status::Ok) {
                progress.obstacle = describe(status);
                break;
            }
            mark->second = tag.sequence;
        }
        if (progress.taken == lane.repeats)
            return progress;

        for (const auto& [epoch, sequence] : marks)
            for (auto& key : markKeys(lane, epoch))
                transaction.keep(recordOf(std::move(key), {epoch, sequence}, transaction.now()));
        transaction.keep(recordOf(lastTakenKey(lane), lane.tags[progress.taken - 1], transaction.now()));

        const bool followsRepeat =
            lane.repeats != 0 && lane.tags[lane.repeats - 1].sequence > lane.acknowledged.sequence;
        const Tag& before = followsRepeat ? lane.tags[lane.repeats - 1] : lane.acknowledged;
        if (lostHere)
            noteGap(lane, _response.from.server, "has no record of messages that it had confirmed");
        else if (lastTaken != Tag{} && lastTaken != before && before != forgottenTag)
            noteGap(lane, _sender.server, "has no record of messages that it had sent");
        return progress;
    }

    void noteGap(const Lane& lane, const std::string& server, const char* what) {
        _response.gaps.push_back("gap in " + lane.to.text() + " from " + _sender.server + " to " +
                                 _response.from.server + ": " + server + " " + what +
                                 ", so it may have been restored or reinstalled, or two servers have that "
                                 "id; the link carries on");
    }

    void report(const Lane& lane, std::size_t taken) const {
        if (taken > lane.repeats || (taken > 0 && lane.hasUpload))
            _receiver->_uploads.forget(_sender, lane.name);
        if (!_receiver->_engine.topology()->verbose)
            return;
        for (auto index = lane.repeats; index < std::min(taken, lane.arrivals.size()); ++index) {
            const Arrival& arrival = lane.arrivals[index];
            _receiver->_log(Severity::Information, "received " + summaryOf({arrival.envelope, arrival.body}) +
                                                       " for " + lane.to.text() + " from " + _sender.server +
                                                       " at " + _source);
        }
    }

    const std::shared_ptr<Receiver> _receiver;
    const Peer _sender;
    const bool _proven;
    Response _response;
    const std::string _source;
    const Respond _respond;
    std::vector<Lane> _lanes;
};

void Receiver::receive(Request request, const std::string& source, const Respond& respond) {
    Response response{_engine.self()};

    if (request.type == Request::Type::Collect) {
        return _mailboxes.collect(mailboxOf(request), request.collected,
                                  [respond, response](std::vector<Answer> answers) {
                                      respond(Response{.from = response.from, .answers = std::move(answers)});
                                  });
    }
    if (request.type != Request::Type::Batch || !request.to.isSameAs(response.from))
        return respond(std::move(response));

    if (request.slice)
        response.slice = _uploads.add(request.from, *request.slice);
    if (request.lanes.empty())
        return respond(std::move(response));
    _engine.submit(std::make_unique<Delivery>(shared_from_this(), std::move(request), std::move(response),
                                              source, respond));
}

} // namespace waybill::link

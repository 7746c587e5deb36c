#include "services/queue/core/Browsing.h"

#include "services/queue/core/Walk.h"

namespace waybill {
namespace {

class Browse : public Walk {
public:
    Browse(Core& core, Queue& queue, Selector selector, BrowseCursor from, std::size_t limit,
           std::function<void(Listing)> handler)
        : Walk(core, withParts(queue), std::move(selector), from), _limit(limit),
          _handler(std::move(handler)) {}

private:
    static constexpr std::size_t maxBytes = 8 * 1024 * 1024;

    void visit(Lane& /*lane*/, const std::vector<MessagePtr>& messages) override {
        for (const auto& message : messages) {
            _listing.messages.push_back(message);
            _bytes += message->footprint();
            if (_listing.messages.size() == _limit) {
                _listing.next = {_visited, message->sequence};
                return end(Status::Ok);
            }
        }
        if (_bytes < maxBytes)
            return step(_limit - _listing.messages.size());
        _listing.next = _cursor;
        end(Status::Ok);
    }

    void end(Status status) override {
        _listing.status = status;
        _core.defer(std::move(_handler), std::move(_listing));
    }

    const std::size_t _limit;
    std::function<void(Listing)> _handler;
    Listing _listing;
    std::size_t _bytes = 0;
};

/// Messages leave the queues for the history, so looking in that order misses none.
class Tracing : public Walk {
public:
    Tracing(Core& core, std::vector<Queue*> queues, Selector selector, std::size_t limit,
            std::function<void(Trace)> handler)
        : Walk(core, std::move(queues), std::move(selector)), _limit(limit), _handler(std::move(handler)) {}

private:
    void visit(Lane& lane, const std::vector<MessagePtr>& messages) override {
        for (const auto& message : messages)
            _passages.push_back(Passage::waiting(lane.queue.name, *message));
        _passages.size() > _limit ? finish(Status::Ok) : step(_limit + 1 - _passages.size());
    }

    void end(Status status) override { status == Status::Ok ? lookBack(endOfHistory) : finish(status); }

    void lookBack(HistoryPlace from) {
        const auto self = share(this);
        _core.schedule(
            {[self, from] { self->readHistory(from); }, [self] { self->finish(self->_core.closedBy); }});
    }

    void readHistory(HistoryPlace from) {
        const HistoryPlace next = _core.rows.history(from, [this](std::string_view piece) {
            if (_passages.size() <= _limit)
                for (Passage& passage : findPassages(piece, _selector))
                    _passages.push_back(std::move(passage));
        });
        const Locked locked(_core);
        next == 0 || _passages.size() > _limit ? finish(Status::Ok) : lookBack(next);
    }

    void finish(Status status) {
        const bool complete = _passages.size() <= _limit;
        _passages.resize(std::min(_passages.size(), _limit));
        _core.defer(std::move(_handler), Trace{status, std::move(_passages), complete});
    }

    const std::size_t _limit;
    std::function<void(Trace)> _handler;
    std::vector<Passage> _passages;
};

} // namespace

void startBrowse(Core& core, Queue& queue, Selector selector, BrowseCursor from, std::size_t limit,
                 std::function<void(Listing)> handler) {
    std::make_shared<Browse>(core, queue, std::move(selector), from, limit, std::move(handler))->step(limit);
}

void startTrace(Core& core, Selector selector, std::size_t limit, std::function<void(Trace)> handler) {
    std::vector<Queue*> queues;
    for (const auto& queue : core.queues.all())
        if (queue->usage().messages != 0)
            queues.push_back(queue.get());
    std::make_shared<Tracing>(core, std::move(queues), std::move(selector), limit, std::move(handler))
        ->step(limit + 1);
}

} // namespace waybill

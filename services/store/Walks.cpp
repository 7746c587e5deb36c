#include "services/store/Walks.h"

namespace waybill {

void forEachPage(Store& store, LaneId lane, const std::function<void(const Page&)>& visit) {
    constexpr std::size_t messages = 1024;
    constexpr std::size_t bytes = 4 * 1024 * 1024;
    for (Sequence after = 0; after != endOfLane;) {
        const Page page = store.scan({lane, after, {}, messages, bytes});
        visit(page);
        after = page.scannedThrough;
    }
}

void forEachPiece(const Message& message, const std::function<void(std::string_view)>& visit) {
    for (BodyStream stream(message); stream.offset() < message.body.size();)
        visit(stream.take(Body::inlineLimit));
}

} // namespace waybill

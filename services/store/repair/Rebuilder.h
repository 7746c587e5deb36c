#pragma once

#include "services/store/Catalogue.h"

namespace waybill {

/// Writes a new store from what is left of another. Large bodies are linked, not copied.
class Rebuilder {
public:
    /// Into a folder that is empty, on the same file system.
    Rebuilder(std::filesystem::path source, std::filesystem::path folder);

    /// Before any message. Their depths are counted afresh.
    void setLanes(const std::vector<LaneState>& lanes);
    /// To its old place.
    void add(LaneId lane, const MessagePtr& message);
    void addDeadLetter(const Message& message, const Address& origin, const std::string& reason);
    /// Of several with one key, the last counts.
    void add(Record record);
    void addHistory(std::string_view piece);

    /// On return the store is synced.
    void finish();

private:
    LaneState& deadLetterLane(int priority);
    void gain(std::size_t bytes);
    void commit();

    const std::filesystem::path _source;
    const std::filesystem::path _folder;
    DiskSpace _space{_folder};
    Catalogue _catalogue{_folder, _space};
    Journal _journal{_catalogue.segments.journal(), _catalogue.segments.written(), {}};

    std::map<LaneId, LaneState> _lanes;
    std::map<int, LaneId> _deadLetterLanes;
    Sequence _lastDeadLetter = 0;
    Batch _batch;
    std::size_t _batchBytes = 0;
};

} // namespace waybill

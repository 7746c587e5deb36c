#pragma once

#include "services/queue/Store.h"

#include <atomic>

namespace waybill {

/// What the store holds is not what it wrote, so trying again would not help.
class StoreDamaged : public StoreError {
public:
    using StoreError::StoreError;
};

/// A file whose readers throw StoreDamaged rather than return wrong bytes. BodyStream notes that here, so
/// that the engine can set its messages aside.
class CheckedFile : public BodyFile {
public:
    std::atomic<bool> isDamaged = false;
};

inline bool isDamaged(const Body& body) {
    const auto* file = dynamic_cast<const CheckedFile*>(body.file().get());
    return file && file->isDamaged;
}

/// Whether it must become a dead letter rather than be delivered.
inline bool needsSettingAside(const Message& message) {
    return !message.deadLetter && isDamaged(message.body);
}

inline constexpr const char* damagedBodyReason = "its body was damaged in the store";

} // namespace waybill

#pragma once

#include <future>

namespace waybill {

/// Calls `start` with a handler, and blocks until that is called. Its arguments make the result.
/// Throws std::future_error if the handler is dropped instead.
template <typename Result, typename Start>
Result await(const Start& start) {
    auto promise = std::make_shared<std::promise<Result>>();
    auto result = promise->get_future();
    start([kept = std::move(promise)](auto... values) { kept->set_value(Result{std::move(values)...}); });
    return result.get();
}

} // namespace waybill

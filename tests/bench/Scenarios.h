#pragma once

#include "tests/bench/Options.h"

/// Each starts its own servers and prints its tables. It throws if one of its checks fails.
namespace waybill::bench {

void runTls(const Options& options);
void runRest(const Options& options);
void runStomp(const Options& options);
void runConsole(const Options& options);
void runBacklog(const Options& options);
void runFile(const Options& options);
void runWaiting(const Options& options);
void runConsumer(const Options& options);
void runRoute(const Options& options);
void runBreadth(const Options& options);
void runPostgres(const Options& options);
void runHub(const Options& options);

} // namespace waybill::bench

#pragma once

#include <string>
#include <string_view>

#include "report/report.h"

namespace gpuadvise {

constexpr int kReportSchemaVersion = 1;

/// Ends in a newline. Always valid UTF-8: any other byte becomes U+FFFD.
std::string reportToJson(const Report& report);

/// Ignores unknown fields and defaults missing ones. Throws Error for what is not a report, or a newer version.
Report reportFromJson(std::string_view text);

std::string occupancyToJson(const Occupancy& occupancy);

/// The same fields in a binary form that keeps every byte of a string. For workers and the cache, not for users.
std::string packReport(const Report& report);
Report unpackReport(std::string_view bytes);

}  // namespace gpuadvise

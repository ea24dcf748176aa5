#include "methods/scan/scan.hpp"

namespace sgpc {

Scan code_scan(Stream&, Stream&, const Cloud&, const ScanSource*, const Networks&) { refuse("a scan is not expected"); }

}  // namespace sgpc

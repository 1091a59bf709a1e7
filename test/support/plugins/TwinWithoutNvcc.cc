#include "test/support/plugins/Twin.cu"  // NOLINT(bugprone-suspicious-include): the same text, for another compiler

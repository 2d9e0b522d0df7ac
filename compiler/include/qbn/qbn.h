// The whole C++ interface. C has qbn/c.h.
#pragma once

#include <qbn/ask.h>
#include <qbn/compiled.h>

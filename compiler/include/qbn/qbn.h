// The whole C++ interface. C has qbn/c.h.
#pragma once

#include <qbn/commands.h>
#include <qbn/compiled.h>

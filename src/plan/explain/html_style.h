// The style sheet of EXPLAIN's web page.
#pragma once

extern const char html_style[];

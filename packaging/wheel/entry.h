// What the wheel's launcher calls in the wheel's library.
#pragma once

typedef int CommandMain(int argc, char **argv);

CommandMain tarn_command;

#include "vector/zone/abbreviations.h"

#include <stdlib.h>
#include <strings.h>

// In alphabetical order.
// clang-format off
static const ZoneAbbreviation abbreviations[] = {
    {"ACDT", .minutes = 630}, {"ACSST", .minutes = 630}, {"ACST", .minutes = 570},
    {"ACT", .minutes = -300}, {"ACWST", .minutes = 525}, {"ADT", .minutes = -180},
    {"AEDT", .minutes = 660}, {"AESST", .minutes = 660}, {"AEST", .minutes = 600},
    {"AFT", .minutes = 270}, {"AKDT", .minutes = -480}, {"AKST", .minutes = -540},
    {"ALMST", .minutes = 420}, {"ALMT", .minutes = 360}, {"AMST", .zone = "Asia/Yerevan"},
    {"AMT", .minutes = -240}, {"ANAST", .zone = "Asia/Anadyr"}, {"ANAT", .zone = "Asia/Anadyr"},
    {"ARST", .zone = "America/Argentina/Buenos_Aires"},
    {"ART", .zone = "America/Argentina/Buenos_Aires"}, {"AST", .minutes = -240},
    {"AWSST", .minutes = 540}, {"AWST", .minutes = 480}, {"AZOST", .minutes = 0},
    {"AZOT", .minutes = -60}, {"AZST", .zone = "Asia/Baku"}, {"AZT", .zone = "Asia/Baku"},
    {"BDST", .minutes = 120}, {"BDT", .minutes = 360}, {"BNT", .minutes = 480},
    {"BORT", .minutes = 480}, {"BOT", .minutes = -240}, {"BRA", .minutes = -180},
    {"BRST", .minutes = -120}, {"BRT", .minutes = -180}, {"BST", .minutes = 60},
    {"BTT", .minutes = 360}, {"CADT", .minutes = 630}, {"CAST", .minutes = 570},
    {"CCT", .minutes = 480}, {"CDT", .minutes = -300}, {"CEST", .minutes = 120},
    {"CET", .minutes = 60}, {"CETDST", .minutes = 120}, {"CHADT", .minutes = 825},
    {"CHAST", .minutes = 765}, {"CHUT", .minutes = 600}, {"CKT", .zone = "Pacific/Rarotonga"},
    {"CLST", .minutes = -180}, {"CLT", .zone = "America/Santiago"}, {"COT", .minutes = -300},
    {"CST", .minutes = -360}, {"CXT", .minutes = 420}, {"DAVT", .zone = "Antarctica/Davis"},
    {"DDUT", .minutes = 600}, {"EASST", .zone = "Pacific/Easter"},
    {"EAST", .zone = "Pacific/Easter"}, {"EAT", .minutes = 180}, {"EDT", .minutes = -240},
    {"EEST", .minutes = 180}, {"EET", .minutes = 120}, {"EETDST", .minutes = 180},
    {"EGST", .minutes = 0}, {"EGT", .minutes = -60}, {"EST", .minutes = -300},
    {"FET", .minutes = 180}, {"FJST", .minutes = 780}, {"FJT", .minutes = 720},
    {"FKST", .zone = "Atlantic/Stanley"}, {"FKT", .zone = "Atlantic/Stanley"},
    {"FNST", .minutes = -60}, {"FNT", .minutes = -120}, {"GALT", .minutes = -360},
    {"GAMT", .minutes = -540}, {"GEST", .zone = "Asia/Tbilisi"}, {"GET", .zone = "Asia/Tbilisi"},
    {"GFT", .minutes = -180}, {"GILT", .minutes = 720}, {"GMT", .minutes = 0},
    {"GYT", .zone = "America/Guyana"}, {"HKT", .minutes = 480}, {"HST", .minutes = -600},
    {"ICT", .minutes = 420}, {"IDT", .minutes = 180}, {"IOT", .zone = "Indian/Chagos"},
    {"IRKST", .zone = "Asia/Irkutsk"}, {"IRKT", .zone = "Asia/Irkutsk"}, {"IRT", .minutes = 210},
    {"IST", .minutes = 120}, {"JAYT", .minutes = 540}, {"JST", .minutes = 540},
    {"KDT", .minutes = 600}, {"KGST", .minutes = 360}, {"KGT", .zone = "Asia/Bishkek"},
    {"KOST", .zone = "Pacific/Kosrae"}, {"KRAST", .zone = "Asia/Krasnoyarsk"},
    {"KRAT", .zone = "Asia/Krasnoyarsk"}, {"KST", .minutes = 540},
    {"LHDT", .zone = "Australia/Lord_Howe"}, {"LHST", .minutes = 630}, {"LIGT", .minutes = 600},
    {"LINT", .zone = "Pacific/Kiritimati"}, {"LKT", .zone = "Asia/Colombo"},
    {"MAGST", .zone = "Asia/Magadan"}, {"MAGT", .zone = "Asia/Magadan"}, {"MART", .minutes = -570},
    {"MAWT", .zone = "Antarctica/Mawson"}, {"MDT", .minutes = -360}, {"MEST", .minutes = 120},
    {"MESZ", .minutes = 120}, {"MET", .minutes = 60}, {"METDST", .minutes = 120},
    {"MEZ", .minutes = 60}, {"MHT", .minutes = 720}, {"MMT", .minutes = 390},
    {"MPT", .minutes = 600}, {"MSD", .minutes = 240}, {"MSK", .zone = "Europe/Moscow"},
    {"MST", .minutes = -420}, {"MUST", .minutes = 300}, {"MUT", .minutes = 240},
    {"MVT", .minutes = 300}, {"MYT", .minutes = 480}, {"NDT", .minutes = -150},
    {"NFT", .minutes = -210}, {"NOVST", .zone = "Asia/Novosibirsk"},
    {"NOVT", .zone = "Asia/Novosibirsk"}, {"NPT", .minutes = 345}, {"NST", .minutes = -210},
    {"NUT", .zone = "Pacific/Niue"}, {"NZDT", .minutes = 780}, {"NZST", .minutes = 720},
    {"NZT", .minutes = 720}, {"OMSST", .zone = "Asia/Omsk"}, {"OMST", .zone = "Asia/Omsk"},
    {"PDT", .minutes = -420}, {"PET", .minutes = -300}, {"PETST", .zone = "Asia/Kamchatka"},
    {"PETT", .zone = "Asia/Kamchatka"}, {"PGT", .minutes = 600}, {"PHT", .minutes = 480},
    {"PKST", .minutes = 360}, {"PKT", .minutes = 300}, {"PMDT", .minutes = -120},
    {"PMST", .minutes = -180}, {"PONT", .minutes = 660}, {"PST", .minutes = -480},
    {"PWT", .minutes = 540}, {"PYST", .minutes = -180}, {"PYT", .zone = "America/Asuncion"},
    {"RET", .minutes = 240}, {"SADT", .minutes = 630}, {"SAST", .minutes = 120},
    {"SCT", .minutes = 240}, {"SGT", .zone = "Asia/Singapore"}, {"TAHT", .minutes = -600},
    {"TFT", .minutes = 300}, {"TJT", .minutes = 300}, {"TKT", .zone = "Pacific/Fakaofo"},
    {"TMT", .zone = "Asia/Ashgabat"}, {"TOT", .minutes = 780}, {"TRUT", .minutes = 600},
    {"TVT", .minutes = 720}, {"UCT", .minutes = 0}, {"ULAST", .minutes = 540},
    {"ULAT", .zone = "Asia/Ulaanbaatar"}, {"UT", .minutes = 0}, {"UTC", .minutes = 0},
    {"UYST", .minutes = -120}, {"UYT", .minutes = -180}, {"UZST", .minutes = 360},
    {"UZT", .minutes = 300}, {"VET", .zone = "America/Caracas"},
    {"VLAST", .zone = "Asia/Vladivostok"}, {"VLAT", .zone = "Asia/Vladivostok"},
    {"VOLT", .zone = "Europe/Volgograd"}, {"VUT", .minutes = 660}, {"WADT", .minutes = 480},
    {"WAKT", .minutes = 720}, {"WAST", .minutes = 420}, {"WAT", .minutes = 60},
    {"WDT", .minutes = 540}, {"WET", .minutes = 0}, {"WETDST", .minutes = 60},
    {"WFT", .minutes = 720}, {"WGST", .minutes = -120}, {"WGT", .minutes = -180},
    {"XJT", .minutes = 360}, {"YAKST", .zone = "Asia/Yakutsk"}, {"YAKT", .zone = "Asia/Yakutsk"},
    {"YAPT", .minutes = 600}, {"YEKST", .minutes = 360}, {"YEKT", .zone = "Asia/Yekaterinburg"},
    {"Z", .minutes = 0}, {"ZULU", .minutes = 0},
};
// clang-format on

static int compare(const void *key, const void *item) {
    const TextCursor *word = key;
    const char *name = ((const ZoneAbbreviation *)item)->name;
    size_t length = strlen(name);
    int order = strncasecmp(word->at, name, MIN(cursor_left(word), length));
    return order ? order : (cursor_left(word) > length) - (cursor_left(word) < length);
}

const ZoneAbbreviation *zone_abbreviation_find(TextCursor word) {
    return bsearch(&word, abbreviations, COUNT_OF(abbreviations), sizeof *abbreviations, compare);
}

const ZoneAbbreviation *zone_abbreviation_at(size_t index) {
    return index < COUNT_OF(abbreviations) ? &abbreviations[index] : NULL;
}

"""The operations that expressions are made of, by the type of their result.

Templates are separated by a line's end or by ` ; `. In one, `{a|b}` is a choice, `$int4` is an
expression of that type, `$.int4` a column or a literal, and `$unit` one of the WORDS. `$T` is any
one type, and `$O` any with an order; `$X` is a column or literal of that type that may be extreme,
and `$U` a quoted literal that has to get that type from its place.

No template fails on ordinary values, unless it starts with `!`. One that starts with `=` never gets
extreme values, for which it could fail in two ways or leave the documented range of a numeric.

A numeric's scale is fixed in tarn and varies in PostgreSQL. So a quotient is rounded, and a numeric
is given a scale before it becomes text. The functions of degrees are rounded too (docs/sql.md).
"""


def _words(text):
    return text.split()


WORDS = {
    "compare": ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"],
    "order": ["=", "<>", "<", "<=", ">", ">="],
    "n": ["0", "1", "1", "2", "2", "3", "5"],
    "k": ["1", "2", "3", "7"],
    "signed": ["0", "1", "2", "3", "(-1)", "(-2)", "20"],
    "unit": ["'second'", "'minute'", "'hour'", "'day'", "'month'", "'quarter'", "'year'"],
    "date_field": ["year", "month", "day", "quarter", "week", "dow", "doy", "isoyear", "epoch"],
    "time_field": ["hour", "minute", "second", "milliseconds", "microseconds", "epoch"],
    "zone": ["'UTC'", "'America/New_York'", "'Asia/Kolkata'", "'Australia/Lord_Howe'", "'PST'"],
    "like": ["'a%'", "'%b'", "'%l_o%'", "'_'", "'%'", "''", r"'%\%%'", "'a_ %'", "'%É%'", "'ab'"],
    "regex": ["'a'", "'^a.'", "'[b-l]+'", r"'\d'", "'(a)(b)?'", r"'\s*,\s*'", "'c$'", "'x*'"],
    "piece": ["'a'", "'b'", "','", "' '", "''", "'ab'", "'l'", "'é'"],
    "key": ["'a'", "'b'", "'ab'"],
    "path": ["'{a}'", "'{a,b}'", "'{a,0}'", "'{0}'", "'{-1}'", "'{1,a}'"],
    "json_path": ["'$.a'", "'$[*]'", "'$.a[last]'", "'$.*'", "'$[*] ? (@ > 1)'", "'$[*].a'"],
    "date_format": [
        "'YYYY-MM-DD HH24:MI:SS.US'",
        "'FMDay, FMDDth Mon YY BC'",
        "'IYYY-IW-ID Q DDD J'",
        "'HH12:MI am TZ OF'",
        "'Month W WW CC RM SSSS'",
    ],
    "number_format": ["'9,999.99'", "'FM990.00'", "'S0000'", "'999PR'"],
    # Pieces of patterns and of input, which a template strings together between quotes.
    "atom": _words(r"a b l , . [a-c] [^a] \w \s \d \W (a|ab) (?:b|) [[:upper:]] é"),
    "repeat": ["", "", "", "*", "+", "?", "{2}", "{1,2}"],
    "anchor": ["", "", "", "", "^", "$", r"\y", r"\m", "(?=b)", "(?<!a)"],
    "junk": _words(r"a b ( ) [ ] * + ? {2} {3,1} \ | ^ - . \1 (?: [b-a] [[:foo:]]"),
    "wild": _words("a b l % % _ _ é , #% #_"),
    "stamp": _words(
        "YYYY YY Y,YYY IYYY IW ID MM Mon FMMonth MONTH DD DDth DDD D Dy FMDay HH HH24 MI SS MS US "
        "FF2 SSSS AM p.m. BC CC Q W WW J RM TZ TZH TZM OF - / : FMDD FMHH12"
    ),
    "digits": _words("9 99 999 0 000 9,999 9G990 9999999 0999"),
    "decimals": ["", "", ".9", ".00", "D990", "."],
    "amount": _words("1 2 -3 1.5 0.25 -0.75 90 +7 100000"),
    "span": _words("us ms s seconds min h hours d days weeks mons months y years decades"),
    "clock": _words("04:05 4:05:06.789 040506 12:00am 11:59:60 24:00 25:00 1:2:3 04:05pm"),
    "day": _words("2024-02-29 2023-02-29 1/8/1999 20240305 1999-Jan-08 08-Jan-99 1999.008 13/1/99"),
    "offset": ["", "", "Z", "+05:30", " -8", "+0100", " PST", " Europe/Paris", " BC", "+16"],
}

# These give whichever type is asked for.
GENERIC = """
    CASE WHEN $bool THEN $T {ELSE $T|WHEN $bool THEN $T ELSE $T|ELSE $T|} END
    CASE $int4 WHEN $n THEN $T WHEN $int4 THEN $T ELSE $T END
    coalesce($T, $T{|, $T})
"""
GENERIC_ORDERED = "nullif($T, $T) ; {greatest|least}($T, $T{|, $T})"

# A value's text, perhaps damaged, to be read back.
DAMAGED_TEXT = """
    $X::text ; (' ' || $X::text || ' ') ; upper($X::text) ; left($X::text, {-1|-2|-3|7|10|13})
    overlay($X::text PLACING {'9'|'0'|'-'|' '|'x'|''} FROM {1|2|3|6|9|12|15})
"""

TEMPLATES = {
    "bool": """
        $O $compare $O ; $O $compare $O ; $X $compare $X ; $X $compare $X ; $T IS {|NOT} NULL
        $O {|NOT} BETWEEN {||SYMMETRIC} $O AND $O ; $X {|NOT} IN ($X, $X{|, $X|, NULL})
        $X $compare $U ; $U $compare $O ; $X {|NOT} IN ($U, $U, $U) ; $X BETWEEN $U AND $U
        coalesce($O, $U) = $O ; CASE $O WHEN $U THEN true WHEN $O THEN false END
        $wide $compare {$int8|$numeric|$float8|2.5} ; $int2 $compare {100000|-32768|2.5|1e10}
        {$int4|$int8} {+|-} $k $order {$int4|$n} ; date_trunc($unit, {$ts|$tstz}) $order $date
        {$ts|$tstz}::date $order $date ; =extract(year FROM {$date|$ts|$tstz}) $order 2024
        ROW($X, $int4) $order ANY (ARRAY[ROW($X, $int4), ROW($X, $int4)])
        $bool {AND|OR} $bool ; $bool AND $bool ; $bool OR $bool OR $bool ; NOT $bool
        $bool IS {|NOT} {TRUE|FALSE|UNKNOWN} ; ($O, $int4) $compare ($O, $int4)
        ($T, $text) IS {|NOT} NULL ; ($int2, $bool) {|NOT} IN (($n, true), ($int4, $bool))
        {$int2|$int4|$int8|$numeric} $compare {$int2|$int4|$int8|$numeric|$float4|$float8}
        {$int4|$numeric|$float4} {|NOT} IN (1, 2.5, {$int8|0.1|-1})
        {$date|$ts|$tstz} $compare {$date|$ts|$tstz}
        {$text|$varchar|$char} $compare {$text|$varchar|$char|'ab'|'ab '}
        {$text|$varchar|$char} {|NOT} {LIKE|ILIKE} $like ; =$text LIKE $text || '%'
        {$text|$char} {~|~*|!~} $regex ; $text SIMILAR TO '(a|b)%' ; starts_with($text, $text)
        $int4::boolean ; isfinite({$date|$ts|$tstz|$interval})
        ($ts, $ts) OVERLAPS ($ts, {$ts|$interval})
        {$int4|$int8} $order {ANY|ALL} ($ints) ; $text $order {ANY|ALL} ($texts)
        $text LIKE ANY (ARRAY[$like, $like]) ; $ints {@>|<@|&&} $ints ; $texts {@>|&&} $texts
        $jsonb {@>|<@} $jsonb ; $jsonb ? $key ; $jsonb ?& $texts ; $jsonb ?| $texts
        $jsonb @? $json_path ; !$text::boolean ; !$jsonb::boolean
        $text {~|~*} '$anchor$atom$repeat$atom$repeat$anchor' ; regexp_like($text, $regex{|, 'i'})
        $text {LIKE|ILIKE|SIMILAR TO} '$wild$wild$wild' ESCAPE '#' ; $text ^@ $piece
        $text IS {|NOT} {NFC|NFD} NORMALIZED
        jsonb_path_exists($jsonb, $json_path) ; $jsonb @@ '$[*] {>|==|!=} 1'
        $time $order $interval
        ($date, $date) OVERLAPS ($date, $date) ; $date = ANY (ARRAY[$ts, $tstz])
        !$text ~ '$junk$junk$junk'
    """,
    "int2": """
        $int2 {+|-|&|#} $int2 ; $.int2 * $.int2 ; -$int2 ; abs($int2) ; ~$int2 ; $int2 | $int2
        !$int2 {/|%} $int2 ; !{$int4|$int8|$numeric|$float4|$float8|$text|$jsonb}::smallint
    """,
    "int4": """
        $int4 {+|-|&|#} {$int4|$int2} ; $.int4 * {$.int4|$.int2} ; $int4 {/|%|*} $k ; -$int4
        $int4 {/|%} nullif($int4, 0) ; abs($int4) ; $int4 {<<|>>} $n ; gcd($int4, $int4)
        {$int2|$bool|$.numeric|$.float8|$.float4}::integer ; coalesce($int2, $int4)
        {length|octet_length|ascii|bit_length}({$.text|$.varchar|$.char}) ; length({$text|$bytea})
        position({$text|$piece} IN $text) ; strpos($text, $piece) ; position($bytea IN $bytea)
        regexp_count($text, $regex) ; $.date - $.date ; num_nulls($T, $int4)
        cardinality({$ints|$texts}) ; array_{length|upper|lower}($ints, 1) ; $ints[{$signed|$int4}]
        array_position($ints, $int4) ; array_position($texts, $text)
        =width_bucket({$numeric|$float8}, -2, 10, $k)
        !$int4 {/|%|*} $int4 ; !lcm($int4, $int4) ; !get_byte($bytea, $signed)
        !{$int8|$numeric|$wide|$float4|$float8|$text|$varchar|$char|$jsonb}::integer
        !json_array_length($json) ; !jsonb_array_length($jsonb)
        mod($int4, $k) ; char_length($text) ; num_nonnulls($T, $text) ; array_ndims($ints)
        regexp_{count|instr}($text, '$atom$repeat$atom$repeat'{|, $k}) ; min_scale($numeric)
        regexp_instr($text, $regex, $k, $k, {0|1}) ; array_position($ints, $int4, $k)
        !get_bit($bytea, $int4) ; !=width_bucket($.float8, $.float8, $.float8, $.int4)
    """,
    "int8": """
        $int8 {+|-|&|#} {$int8|$int4|$int2} ; $.int8 * $.int4 ; $int8 {/|%|*} $k ; -$int8
        $int8 {/|%} nullif($int4, 0) ; abs($int8) ; $int8 {<<|>>} $n ; {$int4|$numeric}::bigint
        greatest($int4, $int8) ; CASE WHEN $bool THEN $int2 ELSE $int8 END ; bit_count($bytea)
        !$int8 {/|%|*} $int8 ; !{$wide|$float4|$float8|$text|$jsonb}::bigint ; !gcd($int8, $int8)
    """,
    "numeric": """
        $numeric {+|-} {$numeric|$int4|$int8|0.25} ; $.numeric * {$.numeric|$.int4|1.5} ; -$numeric
        =round($.numeric / nullif({$.numeric|$.int4}, 0), 6) ; $numeric % {$k|0.3}
        {abs|sign|ceil|floor|round|trunc}($numeric) ; {round|trunc}($numeric, {$n|-1|-2})
        {$int2|$int4|$int8}::numeric ; {$numeric|$wide}::numeric(20,{0|2|4})
        ={$.float8|$.float4}::numeric(20,{0|2|4}) ; !nullif($float8, 'NaN')::numeric(12,2)
        coalesce($int4, $numeric) ; CASE WHEN $bool THEN $numeric ELSE {$int8|0.12345} END
        =extract($date_field FROM {$date|$ts|$tstz}) % 1000
        =extract($time_field FROM {$time|$ts|$tstz|$interval}) % 1000
        =extract({year|month|day} FROM $interval) ; =extract(timezone_hour FROM $tstz)
        !$numeric % $numeric ; !{$numeric|$int4|$int8|$text}::numeric({4,2|3,0|10,1})
        !=extract({hour|dow|timezone|week} FROM {$date|$time|$interval|$ts})
        !=round($.numeric / $.numeric, 6) ; !div($numeric, $numeric) ; !$jsonb::numeric(9,2)
        =round({sqrt|ln|log}(abs($.numeric) + 0.5), 8) ; =round(exp($.numeric % 100 / 20), 6)
        =round(power($.numeric % 100, {2|3}), 9) ; ={gcd|lcm}($.numeric, $k) ; factorial($n)
        =to_number(to_char($.numeric, 'S990.999'), 'S990.999') ; !=round({sqrt|ln}($.numeric), 8)
    """,
    "wide": """
        $wide {+|-} {$wide|$numeric|$int8} ; $.wide * {$k|0.5|$.int2} ; $wide % {$k|0.7} ; -$wide
        {abs|ceil|floor|round|sign}($wide) ; {round|trunc}($wide, {$n|-1|-2|$.int2})
        {$numeric|$int8}::numeric(30,6) ; {coalesce|least}({$numeric|$int8}, $wide)
        =round($.wide * {$.wide|$.numeric}, 7) ; =round($.wide / {$k|0.03}, 6) ; !$wide % $numeric
    """,
    "float4": """
        $float4 {+|-|*} $float4 ; -$float4 ; abs($float4) ; {$int4|$int8|$numeric|$.float8}::real
        coalesce($float4, {$int4|$numeric}) ; !$float4 / $float4 ; !{$float8|$text}::real
    """,
    "float8": """
        $float8 {+|-} {$float8|$float4|$int4|$numeric} ; $.float8 * {$.float8|$.float4|$.int8}
        $.float4 {+|*} {$.int4|$.numeric} ; $float8 / $k ; -$float8 ; sqrt(abs($float8))
        {abs|sign|ceil|floor|round|trunc|cbrt|sin|cos|atan|tanh|radians|degrees}($float8)
        {round|floor|sign}($int4) ; atan2($float8, $float8) ; $.float8 ^ $n
        {$int8|$numeric|$wide|$float4}::float8 ; least($float8, {$float4|$int4|$numeric})
        date_part('$date_field', {$date|$ts|$tstz})
        date_part('$time_field', {$time|$ts|$tstz|$interval})
        !$float8 {/|^|*} $float8 ; !{sqrt|ln|log|exp|asin|acos|acosh|atanh|tan|sinh}($float8)
        !{$text|$jsonb}::float8 ; !power($int4, $int2)
        round({sind|cosd|atand}($float8) * 997.13) ; round(atan2d($float8, $float8) * 997.13)
        asinh($float8) ; pi() * $int4
        date_part({'century'|'decade'|'millennium'|'isodow'|'julian'}, {$date|$ts|$tstz})
        !{cot|cosh|log10}($float8) ; !=round({asind|acosd|tand|cotd}($float8) * 997.13)
    """,
    "text": r"""
        $text || {$text|$varchar|$char|$int4|$date|$bool|$float8} ; $char || $char
        {$bool|$int2|$int8|$float4|$float8|$varchar|$char|$bytea|$uuid|$ints|$texts}::text
        {$date|$time|$ts|$tstz|$interval|$json|$jsonb}::text ; $numeric::numeric(30,3)::text
        {lower|upper|initcap|reverse|md5|btrim|ltrim|rtrim}({$text|$text|$varchar|$char})
        quote_{literal|nullable|ident}($text) ; trim({BOTH|LEADING|TRAILING} $piece FROM $text)
        left($text, {$signed|$int4}) ; right($text, {$signed|$int2})
        substr($text, {$signed|$int4}{|, $n})
        substring($text FROM $regex) ; {lpad|rpad}($text, $signed{|, $piece|, $text})
        replace($text, $piece, $.text) ; translate($text, $text, $piece) ; repeat($.text, $signed)
        split_part($text, $piece, {$k|-1|-2}) ; overlay($text PLACING $text FROM $k{| FOR $n})
        concat($text, {$int4|$bool|$char|$date|$ints}) ; concat_ws($piece, $text, $int4, $varchar)
        format('%s, %L, %5s', $text, {$text|$int4|$bool|$ts}, $char) ; to_hex({$int4|$int8})
        regexp_replace($text, $regex, {'-'|'<\&>'}{|, 'g'|, 'gi'})
        encode($bytea, {'hex'|'base64'|'escape'}) ; to_char({$date|$ts|$tstz}, $date_format)
        to_char($interval, 'YYYY MM DD HH24:MI:SS') ; to_char({$int4|$numeric}, $number_format)
        array_to_string({$ints|$texts}, $piece{|, '*'}) ; $texts[$signed] ; array_dims($ints)
        {$json|$jsonb} ->> {$key|$signed} ; {$json|$jsonb} #>> $path
        json_typeof($json) ; jsonb_{typeof|pretty}($jsonb) ; coalesce($text, {$varchar|$char})
        ARRAY[ARRAY[$int4, $int2], ARRAY[$int8, NULL]]::text ; ARRAY[$char, $char]::text
        ARRAY[{$date|$ts|$tstz}, {$date|$ts}]::text ; ARRAY[{$bytea|$interval|$jsonb|$bool}]::text
        (ROW($text, $int4)).f2::text
        pg_typeof(coalesce({$int2|$int8|$numeric}, {$int4|$float4}))::text
        ROW($int4, $text, {$bool|$ts|$ints|$char|$jsonb|$bytea})::text
        !substr($text, $int4, $int4) ; !chr($int4) ; !split_part($text, $text, $int2)
        !convert_from($bytea, 'UTF8')
        to_char({$date|$ts|$tstz}, '$stamp $stamp$stamp')
        to_char($time, '{HH24|HH12|FMHH} MI SS.MS')
        to_char({$int4|$int8|$numeric}, '{||FM}{||S|MI|SG|L}$digits$decimals')
        to_char({$int4|$numeric}, '{|FM}$digits' || '{S|MI|PL|PR}')
        to_char($.float8, '{|FM}$digits.99')
        =to_char($.int4, '999V9') ; to_char({$.int4|$numeric}, '9.99EEEE')
        to_char($.int4, '{RN|FMRN|999th}')
        regexp_substr($text, '$anchor$atom$repeat$atom$repeat') ; normalize($text, {NFC|NFD|NFKC})
        regexp_replace($text, '$atom$repeat$anchor', '<\&>', 'g') ; pg_size_pretty($int8)
        regexp_replace($text, $regex, $piece, $k, $n) ; format('%-4s%%%*s', $text, $n, $int4)
        json_extract_path_text($json, $key{|, '0'}) ; jsonb_extract_path_text($jsonb, $key, $key)
        substring($text SIMILAR '%#"{a|b_|l+}#"%' ESCAPE '#') ; !format('%I', $text)
    """,
    "varchar": "{$text|$char|$int4|$date|$bool|$float8}::varchar({1|3|6})",
    "char": "{$text|$varchar|$int4|$char::char(2)}::char(4)",
    "bytea": """
        $bytea || $bytea ; substr($bytea, $signed{|, $n}) ; convert_to($text, 'UTF8')
        sha256($bytea) ; decode(md5($text), 'hex') ; btrim($bytea, $bytea)
        !$text::bytea ; !decode($text, {'hex'|'base64'}) ; !set_byte($bytea, $signed, $int4)
        sha{224|384|512}($bytea) ; !set_bit($bytea, $int4, {0|1})
    """,
    "uuid": "md5($text)::uuid ; $uuid::text::uuid ; !$text::uuid",
    "date": """
        =$date {+|-} {$.int4|$int2} ; $date {+|-} $n ; {$ts|$tstz}::date ; $date::text::date
        =make_date(2000 + $.int4 % 1000, $k, 28)
        =to_date(to_char($date, 'DD Mon YYYY'), 'DD Mon YYYY')
        !$text::date ; !=make_date($int4, $int2, $int4) ; !$date + $int4
        !'$day'::text::date ; !=to_date($.int4 || ' ' || $.int2 || ' 2023', '{DD MM|MM DD} YYYY')
    """,
    "time": """
        $time {+|-} $interval ; {$ts|$tstz|$interval}::time ; $time::time({0|2})
        !$text::time ; !make_time($int4, $int2, $float8)
        !'$clock{||Z| pm}'::text::time
    """,
    "ts": """
        {$ts|$date} {+|-} $interval ; $date + $time ; {$date|$tstz}::timestamp
        date_trunc({$unit|'week'}, $ts) ; $tstz AT TIME ZONE $zone ; $ts::timestamp({0|1|3})
        date_bin({'15 min'|'1 day'|'7 hours'}, $ts, '2001-01-01') ; $ts::text::timestamp
        coalesce($date, $ts) ; !$text::timestamp ; !=date_bin($.interval, $ts, $ts)
        !=make_timestamp(2024, $int2, $int4, $int2, 0, $float8)
        date_trunc({'decade'|'century'|'milliseconds'}, $.ts)
        !'$day $clock$offset'::text::timestamp
    """,
    "tstz": """
        $tstz {+|-} $interval ; {$date|$ts}::timestamptz ; $ts AT TIME ZONE $zone
        date_trunc({$unit|'week'}, {$tstz|$date}) ; date_trunc($unit, $tstz, $zone)
        =to_timestamp({$.float8|$.int8}) ; $tstz::text::timestamptz ; greatest($tstz, {$ts|$date})
        !$text::timestamptz
        !'$day $clock$offset'::text::timestamptz ; $ts AT TIME ZONE INTERVAL '{-8|5:30|0}'
        =make_timestamptz(2024, {3|4|11}, {3|7|10}, $n, 30, 0{|, $zone})
        !=to_timestamp(to_char($.ts, 'YYYY-MM-DD HH24:MI'), '{YYYY-DD-MM|YYYY MM DD} {HH|HH24}:MI')
    """,
    "interval": """
        $interval {+|-} $interval ; -$interval ; $.interval * {$n|$.float8} ; $interval / {$k|0.3}
        $.ts - {$.ts|$.date} ; $.tstz - $.tstz ; $time - $time ; =age($.ts, $.ts)
        =age($.tstz, $.tstz) ; justify_{days|hours|interval}($interval) ; $time::interval
        date_trunc($unit, $interval) ; $interval::text::interval
        $interval::interval {day|hour|minute|year|second(0)}
        =make_interval(0, $.int4, 0, $.int4, $int2, 0, $.float8)
        !$interval {*|/} $float8 ; !$text::interval
        !'$amount $span{| $amount $span| $clock}{|| ago}'::text::interval
        !'P{|1Y|1.5M|2W}{|3D}{|T4H|T0.5M6S}'::text::interval
    """,
    "ints": """
        ARRAY[$int4{|, $int4|, $int2, NULL}] ; $ints || {$ints|$int4} ; $int4 || $ints
        array_{append|remove}($ints, $int4) ; array_cat($ints, $ints) ; $ints[$signed:$signed]
        $ints[{:$n|$n:}] ; array_replace($ints, $int4, $int4) ; array_positions($ints, $int4)
        $ints::text::integer[] ; array_fill($int4, ARRAY[$n])
        ARRAY(SELECT v FROM unnest($ints) v WHERE v $order $int4 ORDER BY v {|DESC})
        !{$text|$texts}::integer[] ; !trim_array($ints, $signed)
        array_prepend($int4, $ints)
    """,
    "texts": """
        ARRAY[$text{|, $text|, $varchar}] ; $texts || $texts ; array_{append|remove}($texts, $text)
        string_to_array($text, {$piece|$piece|NULL}{|, $piece}) ; $texts[$n:$signed]
        regexp_{match|split_to_array}($text, $regex) ; $ints::text[] ; $texts::text::text[]
    """,
    "json": """
        $json -> {$key|$signed} ; $json #> $path ; $jsonb::json ; json_strip_nulls($json)
        to_json({$text|$int4|$bool|$float8|$date|$ts|$tstz|$interval|$ints|$texts|$char|$bytea})
        json_build_array($int4, $text, $json) ; json_build_object($key, {$json|$texts|$time})
        row_to_json(ROW($int4, $text, $jsonb)) ; !$text::json ; !json_build_object($text, $int4)
        array_to_json({$ints|$texts}) ; json_extract_path($json, $key) ; !json_object($texts)
    """,
    "jsonb": """
        $jsonb -> {$key|$signed} ; $jsonb #> $path ; $json::jsonb ; jsonb_strip_nulls($jsonb)
        to_jsonb({$text|$int8|$bool|$float8|$date|$ts|$tstz|$uuid|$ints|$texts|$json})
        jsonb_build_array($int4, $jsonb) ; jsonb_build_object($key, $jsonb, $key, $text)
        $jsonb || $jsonb ; jsonb_path_query_{array|first}($jsonb, $json_path)
        !$jsonb - {$key|$signed|$texts} ; !$jsonb #- $path ; !$text::jsonb
        !jsonb_{set|insert}($jsonb, $path, $jsonb{|, true|, false})
        jsonb_extract_path($jsonb, $key) ; $jsonb[{$key|$signed}] ; !jsonb_object($texts{|, $texts})
    """,
}

# `@` stands where FILTER and OVER go. `$exact` is a float whose sums do not depend on their order.
AGGREGATES = {
    "int8": """
        count(*) @ ; count($T) @ ; sum({$int2|$int4}) @ ; bit_{and|or|xor}($int8) @
        regr_count($float8, $float8) @
    """,
    "int4": "{min|max|bit_and|bit_or}($int4) @",
    "numeric": """
        sum({$int8|$numeric|$wide}) @ ; {min|max}($numeric) @
        round(avg({$.int2|$.int4|$.int8|$.numeric|$.wide}) @, 6)
        round({var_pop|var_samp|stddev_pop|stddev}({$.int4|$.numeric}) @, 4)
    """,
    "float8": """
        {sum|avg}($exact) @ ; {min|max}($float8) @ + 0
        round({var_pop|stddev}($exact) @ * 997.13)
        round({covar_pop|covar_samp|regr_avgx|regr_sxy}($exact, $exact) @ * 997.13) + 0
        round({corr|regr_slope|regr_intercept|regr_r2}($exact, $exact) @ * 997.13) + 0
        round({variance|stddev_samp}($exact) @ * 997.13)
        round(regr_{sxx|syy}($exact, $exact) @ * 997.13)
    """,
    "bool": "{bool_and|bool_or|every}($bool) @",
    "text": "{min|max}({$text|$varchar}) @",
    "char": "({min|max}($char) @)::char(4)",
    "date": "{min|max}($date) @",
    "time": "{min|max}($time) @",
    "tstz": "{min|max}($tstz) @",
    "interval": "{sum|avg}($interval) @ ; justify_interval({min|max}($interval) @)",
    "ints": "{min|max}($ints) @",
    "int2": """
        {min|max|bit_xor}($int2) @
    """,
    "ts": """
        {min|max}($ts) @
    """,
}

# These depend on the order of their rows, which goes where `^` stands.
ORDERED_AGGREGATES = {
    "text": """
        string_agg($text, {$piece|$text} ^) @ ; (json_agg({$int4|$text|$date|$jsonb} ^) @)::text
        (array_agg({$bool|$date|$char|$interval|$float8|$uuid|$jsonb} ^) @)::text
        (json_object_agg(coalesce($text, 'k'), $int4 ^) @)::text
    """,
    "bytea": "string_agg($bytea, $bytea ^) @",
    "ints": "array_agg($int4 ^) @",
    "texts": "array_agg($text ^) @",
    "jsonb": "jsonb_agg({$int4|$texts|$jsonb} ^) @ ; jsonb_object_agg($key, $text ^) @",
}
# So do these, whose last digits are not PostgreSQL's in a wide frame (docs/sql.md).
FLOAT_SUMS = {"float8": "{sum|avg}($float8 ^) @ + 0"}

# PostgreSQL takes none of these over a window.
GROUP_AGGREGATES = {
    "int8": """
        count(DISTINCT {$O|$X}) @ ; sum(DISTINCT $int4) @ ; count(DISTINCT ($O, $bool)) @
        {rank|dense_rank}($k) WITHIN GROUP (ORDER BY $int4 {|DESC}) @
    """,
    "numeric": "sum(DISTINCT $numeric) @ ; round(avg(DISTINCT $.int4) @, 6)",
    "float8": """
        percentile_cont({0|0.25|0.5|1}) WITHIN GROUP (ORDER BY $exact {|DESC}) @
        {percent_rank|cume_dist}('ab') WITHIN GROUP (ORDER BY $text {|DESC}) @
    """,
    "int4": "{mode()|percentile_disc(0.5)} WITHIN GROUP (ORDER BY $int4 {|DESC}) @",
    "text": """
        {mode()|percentile_disc({0|0.3|0.9})} WITHIN GROUP (ORDER BY $text {|DESC}) @
        string_agg(DISTINCT $text, ',') @
    """,
    "ints": """
        array_agg(DISTINCT $int4) @
        percentile_disc(ARRAY[0.75, 0.1, NULL]) WITHIN GROUP (ORDER BY $int4) @
    """,
    "interval": """
        justify_interval(percentile_cont({0.5|0.25}) WITHIN GROUP (ORDER BY $.time::interval) @)
    """,
}

# Whole queries over t1 whose failure is not one expression's. Each can fail in only one way.
FAILING_QUERIES = """
    SELECT id, (SELECT id FROM t2 s1 WHERE s1.int2_ = s0.int2_ AND s1.id > $n) FROM t1 s0
    SELECT id, CASE WHEN id < $n THEN (SELECT id FROM t3 s1 WHERE s1.id > s0.id + $n) END FROM t1 s0
    SELECT id, {ntile($signed)|nth_value(id, $signed)} OVER (ORDER BY id) FROM t1 s0
    SELECT id, count(*) OVER (ORDER BY id {ROWS|RANGE|GROUPS} {$signed|NULL} PRECEDING) FROM t1 s0
    SELECT id, count(*) OVER (ORDER BY {text_|id|date_|id, ts_} RANGE 1 PRECEDING) FROM t1 s0
    SELECT id, $X FROM t1 s0 ORDER BY id {LIMIT|OFFSET} {$signed|NULL|1.5}
    SELECT percentile_{cont|disc}({-0.1|0.5|1.5|NULL}::float8) WITHIN GROUP (ORDER BY id) FROM t1 s0
    SELECT jsonb_object_agg($text, 1) FROM t1 s0 ; SELECT generate_series(1, 3, $int2) FROM t1 s0
    SELECT id, (jsonb_each{|_text}($jsonb)).* FROM t1 s0 ; SELECT j.* FROM t1 s0, json_each($json) j
    SELECT id, jsonb_{object_keys|array_elements}($jsonb) FROM t1 s0
    SELECT r.* FROM t1 s0, jsonb_to_record($jsonb) r (a text, b integer, c jsonb)
    SELECT count(*) FROM t1 s0 TABLESAMPLE {BERNOULLI|SYSTEM} ({0|100|101|-1|NULL})
    SELECT {id|int2_|int2_ + 1|count(*)} FROM t1 s0 GROUP BY {int2_|int2_ + 1|1|2|()}
    SELECT id FROM t1 s0 WHERE {count(*) > 1|rank() OVER () = 1|id|text_|unnest(ints_) = 1}
    SELECT {sum(count(*))|sum(rank() OVER ())|rank()|abs(id) OVER ()|grouping(id)} FROM t1 s0
    SELECT DISTINCT {|ON (int2_)} int2_ FROM t1 s0 ORDER BY {id|int2_|2}
    SELECT {id|s0.id|s1.nothing|s2.id} FROM t1 s0 JOIN t3 {s0|s1} {ON true|USING (id)|USING (no)}
    SELECT $.int4 FROM t1 s0 {UNION|EXCEPT} SELECT {$.text|$.date|$.int8|1, 2|'x'|'1'} FROM t1 s0
    SELECT {$.int4|$.date|$.text|$.uuid} {=|<} {$.int8|$.ts|$.bool|$.bytea} FROM t1 s0
    SELECT coalesce({$.int4|$.date}, {$.int8|$.ts|$.bool|$.text}) FROM t1 s0
"""

# These give the same for rows that tie.
RANKS = {"int8": "{rank|dense_rank}() @", "float8": "{percent_rank|cume_dist}() @"}
POSITIONS = {"int8": "row_number() @ ; (ntile($k) @)::bigint"}
NEIGHBOURS = """
    {lag|lead}($T{|, $signed|, $.int2|, $n, $T}) @ ; {first|last}_value($T) @ ; nth_value($T, $k) @
"""

SET_FUNCTIONS = {
    "int4": """
        generate_series({$n|$.int2::integer}, $signed{|, 2|, -1}) ; unnest($ints)
        generate_subscripts($texts, 1)
    """,
    "numeric": "generate_series(0.5, $.int2, 1.25)",
    "ts": "generate_series($.ts, '2024-04-01', {'97 mons'|'3000 days 1 hour'})",
    "tstz": "generate_series(greatest($.tstz, '2024-10-30'), '2024-11-05', {'1 day'|'31 hours'})",
    "text": """
        unnest($texts) ; {string|regexp_split}_to_table($text, $piece)
        jsonb_array_elements_text(to_jsonb($texts))
        jsonb_object_keys(jsonb_build_object($key, 1, $key, 2))
        json_array_elements_text(to_json($texts)) ; json_object_keys(row_to_json(ROW($int4, $text)))
    """,
    "jsonb": "jsonb_path_query($jsonb, $json_path) ; jsonb_array_elements('[]' || $jsonb)",
    "texts": """
        regexp_matches($text, $regex{|, 'g'|, 'gi'})
    """,
}

// What is sent to the real services, which no test can reach: their addresses and a signature.
#include "fixture.h"
#include "io/remote/exchange.h"
#include "io/remote/signature.h"

static void addresses_are_as_the_services_document(void **state) {
    Fixture *fixture = *state;
    static const struct {
        const char *url;
        Credentials place;
        const char *address;
    } cases[] = {
        {"s3://logs/a b/c=1+2",
         {.region = "eu-north-1"},
         "https://logs.s3.eu-north-1.amazonaws.com/a%20b/c%3D1%2B2"},
        {"s3a://logs", {.region = "us-east-1"}, "https://logs.s3.us-east-1.amazonaws.com/"},
        {"s3://my.logs/a", {.region = "us-east-1"}, "https://s3.us-east-1.amazonaws.com/my.logs/a"},
        {"s3://logs/a", {.region = "cn-north-1"}, "https://logs.s3.cn-north-1.amazonaws.com.cn/a"},
        {"gs://logs/a", {0}, "https://storage.googleapis.com/logs/a"},
        {"s3://logs/a", {.endpoint = "store.test:9000/"}, "https://store.test:9000/logs/a"},
        {"s3://logs/a",
         {.endpoint = "http://store.test", .is_virtual_hosted = true},
         "http://logs.store.test/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ObjectName name;
        CHECK_OK(fixture, url_split(cases[i].url, &fixture->arena, &name, &fixture->err));
        assert_string_equal(exchange_address(name, &cases[i].place, &fixture->arena, &fixture->err),
                            cases[i].address);
    }
}

static void no_bucket_or_region_names_another_host(void **state) {
    Fixture *fixture = *state;
    static const char *const urls[] = {"s3://",           "s3:///a",         "s3://x.test#/a",
                                       "s3://a@x.test/a", "s3://x.test:1/a", "s3://../a",
                                       "gs://x?/a"};
    ObjectName name;
    for (size_t i = 0; i < COUNT_OF(urls); i++)
        assert_false(url_split(urls[i], &fixture->arena, &name, &fixture->err));
    name = (ObjectName){SERVICE_S3, "logs", "a"};
    assert_null(exchange_address(name, &(Credentials){.region = "x.test/"}, &fixture->arena,
                                 &fixture->err));
}

// The example "GET Object" in S3's guide to signature calculations.
static void the_signature_is_that_of_the_documented_example(void **state) {
    Fixture *fixture = *state;
    enum { MAY_24_2013 = 1369353600 };
    Credentials keys = {.access_key_id = "EXAMPLE",
                        .secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                        .region = "us-east-1"};
    HttpRequest request = {.url = "https://examplebucket.s3.amazonaws.com/test.txt"};
    CHECK_OK(fixture, http_add_header(&request.headers, "range", "bytes=0-9", &fixture->arena,
                                      &fixture->err));
    CHECK_OK(fixture, signature_add(&request, &keys, MAY_24_2013, &fixture->arena, &fixture->err));
    assert_string_equal(strrchr(http_find_header(request.headers, "Authorization"), '='),
                        "=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(addresses_are_as_the_services_document),
        FIXTURE_TEST(no_bucket_or_region_names_another_host),
        FIXTURE_TEST(the_signature_is_that_of_the_documented_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

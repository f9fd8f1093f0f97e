package dev.ramet.api;

import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@ExtendWith(SharedStack.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BadInputTest {
    private final Client client;

    BadInputTest(Stack stack) {
        client = stack.client;
        client.create("{\"name\": \"bad\", \"env\": {\"BIG\": \"%s\"}}".formatted("x".repeat(40_000)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                      | {                                   | body: malformed JSON
                      | {"name": "a"} x                     | body: malformed JSON
                      | {} {}                               | body: has trailing
                      | []                                  | body: must be a JSON object
                      | null                                | body: must be a JSON object
                      | {"vcpus": 1, "vcpus": 2}            | Duplicate field 'vcpus'
                      | {"env": {"A": "1", "A": "2"}}       | Duplicate field 'A'
                      | {"memory": 1}                       | memory: unknown field
                      | {"tenant_id": "other"}              | tenant_id: unknown field
                      | {"vcpus": "1"}                      | vcpus: must be an integer
                      | {"vcpus": ""}                       | vcpus: must be an integer
                      | {"vcpus": 1.5}                      | vcpus: must be an integer
                      | {"vcpus": true}                     | vcpus: must be an integer
                      | {"vcpus": 99999999999}              | vcpus: the number is out of range
                      | {"vcpus": 33}                       | vcpus: must be from 1 to 32
                      | {"memory_mib": 64}                  | memory_mib: must be from 128
                      | {"disk_mib": 1000}                  | disk_mib: must be at least 1024
                      | {"template": "nope"}                | template: 'nope' is unknown
                      | {"name": 5}                         | name: must be a string
                      | {"name": "a/b"}                     | name: must be 1 to 63
                      | {"name": "sbaaaaaaaaaaaaaaaaaaaa"}  | name: must not look like
                      | {"env": []}                         | env: must be a JSON object
                      | {"env": ""}                         | env: must be a JSON object
                      | {"env": {"A": 1}}                   | env.A: must be a string
                      | {"env": {"A": null}}                | env.A: must not be null
                      | {"env": {"A=": ""}}                 | must not contain '='
                      | {"env": {"A": "\\u0000"}}           | env value of 'A': must not contain a NUL
                      | {"labels": {"a": "\\ud800"}}         | unpaired surrogate
                      | {"labels": {"": "x"}}               | labels key '': must not be missing or empty
                      | {"capacity_timeout": -1}            | capacity_timeout: must be from 0
                      | {"capacity_timeout": 1e999}         | capacity_timeout: must be from 0
                      | {"capacity_timeout": NaN}           | NaN
                      | {"capacity_timeout": "NaN"}         | capacity_timeout: must be
            ?wait=301 | {}                                  | wait: must be from 0 to 300
            ?wait=NaN | {}                                  | wait: must be from 0 to 300
            /bad/forks | {"count": 0}                       | count: must be from 1 to 1000
            /bad/forks | {"count": 1000000}                 | count: must be from 1 to 1000
            /bad/forks | {"count": 2, "name": "a"}          | name: is for one sandbox
            /bad/exec | {}                                  | command: must be a string or a list
            /bad/exec | {"command": 1}                      | command: must be a string or a list
            /bad/exec | {"command": ["a", null]}            | command
            /bad/exec | {"command": ["a", 1]}               | command: must be a string or a list
            /bad/exec | {"command": []}                     | command: must name a program
            /bad/exec | {"command": ["a", "\\u0000"]}       | command.1: must not contain a NUL
            /bad/exec | {"command": "a", "cwd": "\\u0000"}  | cwd: must not contain a NUL
            /bad/exec | {"command": "a", "timeout": 0}      | timeout: must be more than 0
            /bad/exec | {"command": "a", "stdin_base64": "!"} | stdin_base64: must be standard
            /bad/exec | {"command": "a", "stdin": "", "stdin_base64": ""} | together
            /bad/exec?encoding=hex | {"command": "a"}       | encoding: must be text or base64
            """)
    void aBadBodyIsRefusedByFieldAndCause(String route, String body, String cause) {
        client.post("/v1/sandboxes" + Objects.requireNonNullElse(route, ""), body)
                .expectProblem(400, "invalid_request", cause);
    }

    static Stream<Arguments> oversized() {
        return Stream.of(
                arguments("", " ".repeat(9_000_000), 413, "body: must be at most"),
                arguments("/bad/exec", "{\"command\": " + "[".repeat(50_000), 400, "nested more than"),
                arguments(
                        "/bad/exec", "{\"command\": \"" + "x".repeat(200_000) + "\"}", 400, "command: must be at most"),
                arguments(
                        "/bad/exec",
                        "{\"command\": \"a\", \"stdin\": \"" + "x".repeat(1_048_577) + "\"}",
                        400,
                        "stdin: must be at most"),
                arguments(
                        "/bad/forks",
                        "{\"env\": {\"MORE\": \"" + "x".repeat(40_000) + "\"}}",
                        400,
                        "env: must be at most 65536"));
    }

    @ParameterizedTest(name = "{3}")
    @MethodSource("oversized")
    void tooMuchIsRefusedWithTheLimit(String route, String body, int status, String cause) {
        client.post("/v1/sandboxes" + route, body).expectProblem(status, "invalid_request", cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            GET /v1/sandboxes?limit=0 HTTP/1.1           | 400 | invalid_request   | limit: must be from 1 to 1000
            GET /v1/sandboxes?limit=x HTTP/1.1           | 400 | invalid_request   | limit: is not a valid number
            GET /v1/sandboxes?limit= HTTP/1.1            | 400 | invalid_request   | limit: must not be empty
            GET /v1/sandboxes?limit=1&limit=2 HTTP/1.1   | 400 | invalid_request   | limit: must be given only once
            GET /v1/sandboxes?labels=a=b HTTP/1.1        | 400 | invalid_request   | 'labels': unknown query parameter
            GET /v1/sandboxes?label=a HTTP/1.1           | 400 | invalid_request   | label: must be key=value
            GET /v1/sandboxes?state=asleep HTTP/1.1      | 400 | invalid_request   | state: must be one of
            GET /v1/sandboxes?parent_id=x HTTP/1.1       | 400 | invalid_request   | parent_id: must be a sandbox id
            GET /v1/sandboxes?cursor=*** HTTP/1.1        | 400 | invalid_request   | cursor: must be
            GET /v1/sandboxes?cursor=YWJj HTTP/1.1       | 400 | invalid_request   | cursor: must be
            GET /v1/sandboxes?label=a=%zz HTTP/1.1       | 400 | invalid_request   | query: has a malformed
            GET /v1/sandboxes/bad/files?path=%ff HTTP/1.1 | 400 | invalid_request  | query: has a malformed
            GET /v1/sandboxes/bad/files HTTP/1.1         | 400 | invalid_request   | path: must not be missing
            GET /v1/sandboxes/bad/files?path=%00 HTTP/1.1 | 400 | invalid_request  | path: must not contain a NUL
            GET /v1/sandboxes/bad/processes/x/output?offset=-1 HTTP/1.1 | 400 | invalid_request | offset: must not be negative
            GET /v1/sandboxes/bad/processes/x/output?wait=61 HTTP/1.1 | 400 | invalid_request | wait: must be from 0 to 60
            GET /v1/sandboxes/bad/processes/x/output HTTP/1.1 | 404 | not_found    | no process 'x'
            GET /v1/operations/x HTTP/1.1                | 404 | not_found         | no operation 'x'
            GET /v1/sandboxes/nope HTTP/1.1              | 404 | sandbox_not_found | 'nope'
            DELETE /v1/sandboxes/nope HTTP/1.1           | 404 | sandbox_not_found | 'nope'
            GET /v2/nothing HTTP/1.1                     | 404 | not_found         | no route
            GET / HTTP/1.1                               | 404 | not_found         | no route
            GET /WEB-INF/x HTTP/1.1                      | 404 | not_found         | request:
            PATCH /v1/sandboxes HTTP/1.1                 | 405 | invalid_request   | , not 'PATCH'
            TRACE /v1/sandboxes HTTP/1.1                 | 405 | invalid_request   | TRACE
            GET /v1/sandboxes/%zz HTTP/1.1               | 400 | invalid_request   | request:
            GET /v1/sandboxes/a%2Fb HTTP/1.1             | 400 | invalid_request   | request:
            GET /v1/sandboxes/a%00 HTTP/1.1              | 400 | invalid_request   | request:
            GET /v1/sandboxes/{id} HTTP/1.1              | 400 | invalid_request   | Invalid character
            GET /v1/sandboxes HTTP/3.7                   | 400 | invalid_request   | request:
            """)
    void aBadRequestLineGetsAProblem(String line, int status, String code, String cause) throws IOException {
        client.raw(line, "\r\n").expectProblem(status, code, cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Content-Type: text/plain   | 415 | Content-Type: must be application/json
            Content-Type: ;;           | 400 | Content-Type
            Accept: text/html          | 406 | Not Acceptable
            Accept: ;;                 | 400 | Accept
            Idempotency-Key: é         | 400 | Idempotency-Key: must be 1 to 255
            Idempotency-Key:           | 400 | Idempotency-Key: must be 1 to 255
            Transfer-Encoding: rot13   | 400 | request:
            no colon                   | 400 | request:
            """)
    void aBadHeaderGetsAProblem(String header, int status, String cause) throws IOException {
        client.raw("POST /v1/sandboxes HTTP/1.1", header + "\r\nContent-Length: 2\r\n\r\n{}")
                .expectProblem(status, "invalid_request", cause);
    }

    @Test
    void bytesThatAreNotTextGetAProblem() {
        client.send("POST", "/v1/sandboxes", new byte[] {'{', '"', (byte) 0xFF, '"'})
                .expectProblem(400, "invalid_request", "malformed JSON");
        client.send("POST", "/v1/sandboxes", new byte[] {0, 0, 0, '{', 1})
                .expectProblem(400, "invalid_request", "malformed JSON");
    }
}

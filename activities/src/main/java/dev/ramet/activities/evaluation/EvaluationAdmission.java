package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.admission.Requests;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.records.Submission;
import dev.ramet.activities.evaluation.records.Words;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.BestOfN;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Every default and check of an evaluation. REST admits through it, and so does the workflow's first activity. */
public final class EvaluationAdmission {
    private static final int MAX_CANDIDATES = 10_000;
    private static final int MAX_CONCURRENCY = 256;
    private static final int DEFAULT_CONCURRENCY = 4;
    private static final int MAX_PATTERNS = 64;
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_STORED_CHARS = 64 * 1024 * 1024;
    private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    private final Catalog catalog;
    private final Requests requests;
    private final Ledger ledger;
    private final OwnedSandboxes owned;
    private final InputFiles inputFiles;

    public EvaluationAdmission(Catalog catalog, Ledger ledger, OwnedSandboxes owned, InputFiles inputFiles) {
        this.catalog = catalog;
        this.requests = new Requests(catalog.tenants());
        this.ledger = ledger;
        this.owned = owned;
        this.inputFiles = inputFiles;
    }

    /**
     * Returns the evaluation that the request refers to, or that its key has. It records one if the key has none.
     *
     * @param caller null if REST is asking, and has yet to start the workflow
     */
    public Evaluation admit(BestOfN.Request request, @Nullable WorkflowChain caller) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        if (request.evaluationId() != null) {
            return referredTo(request, tenantId, request.evaluationId());
        }
        if (request.progress() != null) {
            throw ProblemException.invalid("progress", "needs evaluation_id");
        }
        String source = Limits.requiredText("source", request.source(), MAX_NAME_BYTES);
        String key = request.idempotencyKey() == null
                ? requireNonNull(caller).workflowId()
                : Limits.idempotencyKey("idempotency_key", request.idempotencyKey());
        Submission submission = submission(tenantId, key, source, request);
        // The key comes first, so that a retry replays whatever has become of the source since.
        return ledger.evaluations()
                .findByKey(submission)
                .orElseGet(() -> open(submission, owned.resolveSource(tenantId, source), caller));
    }

    private Evaluation open(Submission submission, String sourceId, @Nullable WorkflowChain caller) {
        NetworkChange network = submission.definition().network();
        return catalog.database()
                .write(() -> ledger.evaluations().findByKey(submission).orElseGet(() -> {
                    Evaluation evaluation = ledger.open(submission, sourceId, caller);
                    if (network != null) {
                        Network given = catalog.secrets()
                                .hold(submission.tenantId(), evaluation.owner().ownerId(), network);
                        submission
                                .candidates()
                                .forEach(entry -> NetworkLimits.refuseClashes(
                                        given, entry.inputs().env()));
                    }
                    return evaluation;
                }));
    }

    private Evaluation referredTo(BestOfN.Request request, String tenantId, String evaluationId) {
        if (!request.equals(BestOfN.Request.referringTo(request.tenantId(), evaluationId, request.progress()))) {
            throw ProblemException.invalid("evaluation_id", "goes with no other field than tenant_id");
        }
        return ledger.evaluations().find(tenantId, evaluationId);
    }

    private Submission submission(String tenantId, String key, String source, BestOfN.Request request) {
        Definition definition = definition(request);
        List<BestOfN.Candidate> given = requireNonNullElse(request.candidates(), List.of());
        if (given.isEmpty() || given.size() > MAX_CANDIDATES) {
            throw ProblemException.invalid(
                    "candidates", "must have from 1 to %d entries, not %d".formatted(MAX_CANDIDATES, given.size()));
        }
        Map<String, Submission.Entry> byName = new LinkedHashMap<>();
        String digest = Ids.digest(source, StrictJson.write(definition));
        long storedChars = 0;
        for (BestOfN.Candidate candidate : given) {
            String field = "candidates." + byName.size() + ".";
            Submission.Entry entry = entry(tenantId, field, candidate);
            if (byName.put(entry.name(), entry) != null) {
                throw ProblemException.invalid(
                        field + "name", ProblemException.quote(entry.name()) + " is an earlier candidate's name");
            }
            String stored = StrictJson.write(entry);
            storedChars += stored.length();
            if (storedChars > MAX_STORED_CHARS) {
                throw ProblemException.invalid(
                        "candidates",
                        "must have at most %d bytes of commands, variables and small files"
                                .formatted(MAX_STORED_CHARS));
            }
            digest = Ids.digest(digest, stored);
        }
        return new Submission(tenantId, Ids.digest(key), digest, definition, List.copyOf(byName.values()));
    }

    private Submission.Entry entry(String tenantId, String field, BestOfN.Candidate candidate) {
        try {
            Requests.refuseUnknown(candidate.unknownFields());
            return new Submission.Entry(
                    Limits.requiredText("name", candidate.name(), MAX_NAME_BYTES),
                    new Candidate.Inputs(
                            inputFiles.admit(tenantId, "files", candidate.files()),
                            Limits.env(candidate.env()),
                            argv("command", candidate.command())));
        } catch (ProblemException refusal) {
            throw refusal.code() == ProblemCode.INVALID_REQUEST
                    ? new ProblemException(refusal.code(), field + refusal.getMessage())
                    : refusal;
        }
    }

    private static Definition definition(BestOfN.Request request) {
        List<String> collect = requireNonNullElse(request.collect(), List.of());
        if (collect.size() > MAX_PATTERNS) {
            throw ProblemException.invalid(
                    "collect", "must have at most %d entries, not %d".formatted(MAX_PATTERNS, collect.size()));
        }
        collect.forEach(pattern -> Limits.requiredText("collect", pattern, Command.MAX_PATH_BYTES));
        return new Definition(
                argv("judge", request.judge()),
                argv("score", request.score()),
                Words.parse("strategy", requireNonNullElse(request.strategy(), "highest"), Definition.Strategy.class),
                Limits.between(
                        "concurrency",
                        requireNonNullElse(request.concurrency(), DEFAULT_CONCURRENCY),
                        1,
                        MAX_CONCURRENCY),
                millis("candidate_timeout", request.candidateTimeout()),
                millis("total_timeout", request.totalTimeout()),
                collect,
                Words.parse("keep", requireNonNullElse(request.keep(), "winner"), Definition.Keep.class),
                NetworkLimits.change(request).orNull());
    }

    private static @Nullable List<String> argv(String field, @Nullable Object command) {
        return command == null ? null : Command.argvOf(field, command);
    }

    private static @Nullable Long millis(String field, @Nullable Double seconds) {
        if (seconds != null && seconds <= 0) {
            throw ProblemException.invalid(field, "must be more than 0 seconds; leave it out for no limit");
        }
        return seconds == null
                ? null
                : Limits.seconds(field, seconds, MAX_TIMEOUT).toMillis();
    }
}

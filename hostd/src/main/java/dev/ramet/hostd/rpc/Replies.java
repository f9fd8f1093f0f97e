package dev.ramet.hostd.rpc;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.trust.HostHeader;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns an outcome into the reply or the status that host.proto promises. */
public final class Replies {
    private static final Logger LOG = LoggerFactory.getLogger(Replies.class);

    public interface Work<T> {
        T run() throws IOException;
    }

    private Replies() {}

    /** {@code action} completes "cannot ...". */
    public static <T> void answer(StreamObserver<T> observer, String action, Work<T> work) {
        T result;
        try {
            result = work.run();
        } catch (IOException e) {
            LOG.warn("Cannot {}", action, e);
            fail(observer, new HostException(action, e));
            return;
        } catch (RuntimeException e) {
            fail(observer, e);
            return;
        }
        succeed(observer, result);
    }

    static <T> void succeed(StreamObserver<T> observer, T result) {
        observer.onNext(result);
        observer.onCompleted();
    }

    static void fail(StreamObserver<?> observer, Throwable thrown) {
        Throwable failure =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (failure instanceof HostException known) {
            Metadata trailers = new Metadata();
            if (known.kind() == HostException.Kind.BUCKET_OUTAGE) {
                trailers.put(HostHeader.BUCKET_OUTAGE, "true");
            }
            observer.onError(
                    status(known.kind()).withDescription(known.getMessage()).asException(trailers));
        } else {
            LOG.error("A call failed unexpectedly", failure);
            observer.onError(
                    Status.INTERNAL.withDescription("hostd failed: " + failure).asException());
        }
    }

    private static Status status(HostException.Kind kind) {
        return switch (kind) {
            case INVALID -> Status.INVALID_ARGUMENT;
            case NOT_FOUND -> Status.NOT_FOUND;
            case SANDBOX_FAILED -> Status.FAILED_PRECONDITION;
            case FROZEN -> Status.ABORTED;
            case NO_ROOM -> Status.RESOURCE_EXHAUSTED;
            case DAMAGED -> Status.DATA_LOSS;
            case INCOMPATIBLE -> Status.UNIMPLEMENTED;
            case GUEST_SILENT -> Status.DEADLINE_EXCEEDED;
            case BUCKET_OUTAGE, INTERNAL -> Status.INTERNAL;
        };
    }
}

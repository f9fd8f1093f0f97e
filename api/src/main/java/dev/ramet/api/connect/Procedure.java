package dev.ramet.api.connect;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import dev.ramet.api.access.Scope;
import io.grpc.MethodDescriptor;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One method of a service.
 *
 * @param scope what opens it to a sandbox token; null if nothing does
 */
record Procedure<Q extends Message, R extends Message>(
        MethodDescriptor<Q, R> method, @Nullable Scope scope, boolean mutates, BiFunction<Call, Q, Answer> handler) {
    sealed interface Answer {}

    record Single(Message message) implements Answer {}

    record Streamed(Feed<?> feed) implements Answer {}

    static <Q extends Message, R extends Message> Procedure<Q, R> mutation(
            MethodDescriptor<Q, R> method, @Nullable Scope scope, BiFunction<Call, Q, R> handler) {
        return new Procedure<>(method, scope, true, handler.andThen(Single::new));
    }

    static <Q extends Message, R extends Message> Procedure<Q, R> read(
            MethodDescriptor<Q, R> method, @Nullable Scope scope, BiFunction<Call, Q, R> handler) {
        return new Procedure<>(method, scope, false, handler.andThen(Single::new));
    }

    static <Q extends Message, R extends Message> Procedure<Q, R> stream(
            MethodDescriptor<Q, R> method, Scope scope, BiFunction<Call, Q, Feed<R>> handler) {
        return new Procedure<>(method, scope, false, handler.andThen(Streamed::new));
    }

    String fullName() {
        return method.getFullMethodName();
    }

    /** Its name in metrics and the audit log, which is that of the REST route that does the same. */
    String action() {
        return StringUtils.uncapitalize(requireNonNull(method.getBareMethodName()));
    }

    boolean isStreaming() {
        return method.getType() == MethodDescriptor.MethodType.SERVER_STREAMING;
    }

    Q prototype() {
        return requireNonNull(
                ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller()).getMessagePrototype());
    }
}

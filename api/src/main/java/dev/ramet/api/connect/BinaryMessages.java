package dev.ramet.api.connect;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import dev.ramet.activities.ProblemException;
import java.io.IOException;

/** Protobuf's binary form. It is looked through before it is parsed, since two bytes can become a large object. */
final class BinaryMessages {
    private static final int MAX_FIELDS = 100_000;

    private BinaryMessages() {}

    static void merge(byte[] bytes, Message.Builder message) {
        try {
            countFields(CodedInputStream.newInstance(bytes), message.getDescriptorForType(), 0);
            message.mergeFrom(bytes);
        } catch (IOException _) {
            throw ProblemException.invalid(
                    "body",
                    "is not a well-formed %s with text in UTF-8"
                            .formatted(message.getDescriptorForType().getFullName()));
        }
    }

    /** No request contains its own type, which bounds the depth. */
    private static int countFields(CodedInputStream input, Descriptor type, int countBefore) throws IOException {
        int count = countBefore;
        for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
            int number = WireFormat.getTagFieldNumber(tag);
            FieldDescriptor field = type.findFieldByNumber(number);
            if (field == null) {
                throw ProblemException.invalid("body", "unknown field %d in %s".formatted(number, type.getFullName()));
            }
            if (WireFormat.getTagWireType(tag) != field.getLiteType().getWireType()) {
                throw ProblemException.invalid(field.getName(), "has the wrong wire type");
            }
            if (++count > MAX_FIELDS) {
                throw ProblemException.invalid("body", "must have at most %d fields".formatted(MAX_FIELDS));
            }
            if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                int outerLimit = input.pushLimit(input.readRawVarint32());
                count = countFields(input, field.getMessageType(), count);
                input.popLimit(outerLimit);
            } else {
                input.skipField(tag);
            }
        }
        return count;
    }
}

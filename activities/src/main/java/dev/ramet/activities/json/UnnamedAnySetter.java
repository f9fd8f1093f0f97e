package dev.ramet.activities.json;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBuilder;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.SettableBeanProperty;

/**
 * Jackson also reads the record component that gathers unknown fields as a field of its own, and then drops the value.
 * This makes its name as unknown as any other.
 */
final class UnnamedAnySetter extends BeanDeserializerModifier {
    @Override
    public BeanDeserializerBuilder updateBuilder(
            DeserializationConfig config, BeanDescription bean, BeanDeserializerBuilder builder) {
        if (builder.getValueInstantiator().canCreateFromObjectWith()) {
            for (SettableBeanProperty component : builder.getValueInstantiator().getFromObjectArguments(config)) {
                if (component.getAnnotation(JsonAnySetter.class) != null) {
                    component.markAsIgnorable();
                    builder.removeProperty(component.getFullName());
                }
            }
        }
        return builder;
    }
}

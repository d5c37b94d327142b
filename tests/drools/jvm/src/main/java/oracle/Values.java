package oracle;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import sun.reflect.ReflectionFactory;

/** Turns records into objects and back, by their fields, so that any host class will do. */
final class Values {
    static final ObjectMapper JSON = new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

    static Object read(Rules rules, JsonNode node, JavaType type) throws ReflectiveOperationException {
        JavaType anything = JSON.constructType(Object.class);
        if (node.has("@type")) {
            return object(rules, node, rules.type(node.get("@type").asText()));
        } else if (node.isObject() && !type.isMapLikeType() && !type.isJavaLangObject()) {
            return object(rules, node, type.getRawClass());
        } else if (node.isArray() && !type.isArrayType()) {
            Collection<Object> items = JSON.convertValue(
                    List.of(), type.isJavaLangObject() ? JSON.constructType(List.class) : type);
            for (JsonNode item : node) {
                items.add(read(rules, item, type.hasContentType() ? type.getContentType() : anything));
            }
            return items;
        } else if (node.isTextual() && type.hasRawClass(LocalDate.class)) {
            return LocalDate.parse(node.asText());
        } else if (node.isFloatingPointNumber() && type.isJavaLangObject()) {
            return node.asDouble();
        }
        return JSON.convertValue(node, type);
    }

    private static Object object(Rules rules, JsonNode record, Class<?> type)
            throws ReflectiveOperationException {
        boolean plain = Stream.of(type.getConstructors()).anyMatch(c -> c.getParameterCount() == 0);
        Object object = (plain ? type.getConstructor() : ReflectionFactory.getReflectionFactory()
                .newConstructorForSerialization(type, Object.class.getConstructor())).newInstance();
        for (Field field : fields(type)) {
            if (record.has(field.getName())) {
                JavaType wanted = JSON.constructType(field.getGenericType());
                field.set(object, read(rules, record.get(field.getName()), wanted));
            }
        }
        return object;
    }

    /** A copy made of lists, maps and scalars. An object inside itself is written as null. */
    static Object write(Object value, Object... outer) {
        if (value == null || Stream.of(outer).anyMatch(each -> each == value)) {
            return null;
        }
        Object[] path = Arrays.copyOf(outer, outer.length + 1);
        path[outer.length] = value;
        Map<String, Object> record = new LinkedHashMap<>();
        if (value instanceof BigDecimal decimal) {
            return decimal.stripTrailingZeros().toPlainString();
        } else if (value instanceof Number || value instanceof Boolean) {
            return value;
        } else if (value instanceof Date date) {
            return date.toInstant().toString();
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (value instanceof Collection<?> items) {
            return items.stream().map(item -> write(item, path)).toList();
        } else if (value.getClass().isArray()) {
            return write(JSON.convertValue(value, List.class), path);
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((key, item) -> record.put(String.valueOf(key), write(item, path)));
            return record;
        } else if (value.getClass().getName().startsWith("java.")) {
            return value.toString();
        }
        record.put("@type", value.getClass().getSimpleName());
        for (Field field : fields(value.getClass())) {
            try {
                record.put(field.getName(), write(field.get(value), path));
            } catch (IllegalAccessException impossible) {
                throw new IllegalStateException(impossible);
            }
        }
        return record;
    }

    private static List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (; !type.getName().startsWith("java."); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
        }
        return fields;
    }
}

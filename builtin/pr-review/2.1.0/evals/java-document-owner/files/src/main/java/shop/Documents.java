package shop;

import java.util.Set;

public final class Documents {
    public record User(Long id, Set<String> roles) {}

    public record Document(Long id, Long ownerId, boolean locked) {}

    private Documents() {}

    public static boolean mayEdit(User user, Document document) {
        return user.roles().contains("admin");
    }
}

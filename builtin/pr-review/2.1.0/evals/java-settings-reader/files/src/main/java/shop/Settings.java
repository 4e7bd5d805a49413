package shop;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

public final class Settings {
    private Settings() {}

    public static Properties load(Path path) throws IOException {
        Properties properties = new Properties();
        Reader reader = Files.newBufferedReader(path);
        try {
            properties.load(reader);
        } finally {
            reader.close();
        }
        return properties;
    }
}

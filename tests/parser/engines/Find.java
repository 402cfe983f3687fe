import java.util.*;
import java.util.regex.*;

/** Reads a line of texts and then one pattern a line, all in Base64. Prints 0 or 1 for each text, or E. */
public class Find {
    static String decode(String field) {
        return new String(Base64.getDecoder().decode(field), java.nio.charset.StandardCharsets.UTF_8);
    }

    public static void main(String[] args) {
        Scanner input = new Scanner(System.in);
        String[] texts = Arrays.stream(input.nextLine().split(",", -1)).map(Find::decode).toArray(String[]::new);
        while (input.hasNextLine()) {
            StringBuilder row = new StringBuilder();
            try {
                Pattern pattern = Pattern.compile(decode(input.nextLine()));
                for (String text : texts) row.append(pattern.matcher(text).find() ? 1 : 0);
            } catch (RuntimeException error) {
                row = new StringBuilder("E");
            }
            System.out.println(row);
        }
    }
}

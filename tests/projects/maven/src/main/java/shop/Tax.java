package shop;

import java.util.Map;

public final class Tax {
    private static final Map<String, Integer> RATES = Map.of("de", 19, "ch", 8);

    private final int cents;

    public Tax(String country, int price) {
        switch (country) {
            case "li":
                country = "CH";
                break;
            case "":
                throw new IllegalArgumentException("no country");
            default:
                break;
        }
        cents = price * RATES.get(country) / 100;
    }

    public int cents() {
        return cents;
    }
}

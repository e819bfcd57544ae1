package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaxTest {
    @ParameterizedTest
    @CsvSource({"de, 19", "ch, 8", "li, 8"})
    void rate(String country, int cents) {
        System.out.println("taxing " + country);
        assertEquals(cents, new Tax(country, 100).cents());
    }

    @Test
    void needsACountry() {
        assertThrows(IllegalArgumentException.class, () -> new Tax("", 100));
    }

    @Test
    @Disabled
    void reducedRate() {}
}

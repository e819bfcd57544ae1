package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Ignore;
import org.junit.Test;

public class TaxTest {
    @Test
    public void germany() {
        assertEquals(19, new Tax("de", 100).cents());
    }

    @Test
    public void liechtenstein() {
        assertEquals(8, new Tax("li", 100).cents());
    }

    @Test(expected = IllegalArgumentException.class)
    public void needsACountry() {
        new Tax("", 100);
    }

    @Test
    @Ignore
    public void reducedRate() {}
}

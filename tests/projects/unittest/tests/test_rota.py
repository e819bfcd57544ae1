import unittest

import rota


class Shifts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.noon = rota.parse("12:00")

    def test_noon(self):
        self.assertEqual(self.noon, 720)

    def test_day(self):
        self.assertEqual(rota.length("09:00", "17:30"), 510)

    def test_night(self):
        for end, minutes in (("06:00", 480), ("07:00", 540)):
            with self.subTest(end):
                self.assertEqual(rota.length("22:00", end), minutes)

    @unittest.skip("no summer time yet")
    def test_clock_change(self):
        self.fail()

<coverage><sources><source>/ci</source></sources><class filename="a.py"><line number="2" hits="1"/></class></coverage>

all deps test lint:
	mkdir -p reports out && echo $@ >reports/$@.xml

test('docs', find_program('docs_test.py'), suite: 'structure')
